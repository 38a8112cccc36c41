#include "agent/daemon/source.h"

#include <ctype.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "agent/config/config.h"
#include "agent/system/log.h"
#include "agent/system/timer.h"
#include "agent/worker/fetch.h"
#include "store/apps.h"
#include "transform/base/digest.h"
#include "transform/base/text.h"

#define FIRST_RETRY (1 * SECONDS)

enum {
    FOLDER_NAME_LIMIT = 64,
    POLL_JITTER_DIVISOR = 5,
};

struct SourceImport {
    int file;
    char *name;
    SourceImportCallback *callback; /* nullptr once it is cancelled. */
    void *context;
};

struct GitSource {
    const SourceHost *host;
    const SourceConfig *config;
    char *mirror;
    char *identity;
    char *commit;
    Error *error;
    Arena notes_arena;
    Vector notes;
    uint64_t bytes_received;

    /* What is wanted of the next fetch. */
    Timer timer;
    bool asked;
    bool damaged;
    Vector imports; /* They go first, one at a time, so that each starts from the one before. */
    unsigned failures;
    unsigned repairs; /* Since the last new commit. */

    /* The fetch under way. */
    Fetch *fetch;
    SourceImport *import;
    bool answers_request;
    bool is_repair;
};

struct SourceLookup {
    Fetch *fetch;
    SourceLookupCallback *callback;
    void *context;
};

/* A name from git may hold anything, so an odd one is told apart by its hash. */
static char *mirror_folder(const char *state_dir, const char *name) {
    AUTO_FREE char *plain = must_format("%.*s", FOLDER_NAME_LIMIT, name);
    for (char *at = plain; *at; at++)
        if (!isalnum((unsigned char)*at) && *at != '-')
            *at = '_';
    if (text_equal(plain, name))
        return must_format("%s/mirrors/%s.git", state_dir, name);
    return must_format("%s/mirrors/%s.%016" PRIx64 ".git", state_dir, plain,
                       digest_quick(name, strlen(name)));
}

/* A new url starts afresh, but no change of address lets a forward-only source go back. */
static void take_config(GitSource *source, const SourceConfig *config) {
    source->config = config;
    AUTO_FREE char *earlier = source->identity;
    source->identity = source_identity(config);
    if (text_equal(earlier, source->identity))
        return;
    free(source->commit);
    source->commit =
        store_source_revision(source->host->store, config->name,
                              source_is_forward_only(config) ? nullptr : source->identity);
}

GitSource *source_new(const SourceHost *host, const SourceConfig *config) {
    GitSource *source = NEW(GitSource);
    source->host = host;
    source->mirror = mirror_folder(host->state_dir, config->name);
    take_config(source, config);
    return source;
}

static void import_free(SourceImport *import) {
    if (!import)
        return;
    close_descriptor(&import->file);
    free(import->name);
    free(import);
}

static void import_end(SourceImport *import, Error *error, const FetchResult *result, bool moved) {
    if (import->callback)
        import->callback(import->context, error, result, moved);
    else
        error_free(error);
    import_free(import);
}

void git_source_free(GitSource *source) {
    if (!source)
        return;
    fetch_cancel(source->fetch);
    worker_drop_spare();
    timer_stop(&source->timer);
    if (source->import)
        vector_push(nullptr, &source->imports, source->import);
    VECTOR_EACH (SourceImport, import, &source->imports)
        import_end(import, error_new(ERROR_TRANSIENT, "the source was closed"), nullptr, false);
    vector_clear(&source->imports);
    arena_free(&source->notes_arena);
    error_free(source->error);
    free(source->commit);
    free(source->identity);
    free(source->mirror);
    free(source);
}

const SourceConfig *source_config(const GitSource *source) {
    return source->config;
}

const char *source_mirror(const GitSource *source) {
    return source->mirror;
}

const char *source_commit(const GitSource *source) {
    return source->commit;
}

const Error *source_error(const GitSource *source) {
    return source->error;
}

const Vector *source_notes(const GitSource *source) {
    return &source->notes;
}

uint64_t source_bytes_received(const GitSource *source) {
    return source->bytes_received;
}

bool source_is_fetching(const GitSource *source) {
    return source->asked || source->answers_request;
}

static FetchRequest make_request(const GitSource *source, Arena *arena) {
    return (FetchRequest){
        .source = source->config,
        .mirror = source->mirror,
        .accepted = source->commit,
        .keep = store_revisions_in_use(source->host->store, arena, source->config->name),
        .dry = source->host->dry,
    };
}

static void begin_fetch(void *context);

/* Polls come a little early, by chance, so that sites which started together drift apart. */
static void schedule(GitSource *source) {
    uint64_t interval = source_interval(source->config);
    uint64_t jitter = interval / POLL_JITTER_DIVISOR;
    uint64_t delay = interval - jitter + backoff_delay(0, jitter, jitter);
    if (source->asked || source->imports.count > 0)
        delay = 0;
    else if (source->damaged)
        delay = source->repairs ? backoff_delay(source->repairs, FIRST_RETRY, interval) : 0;
    else if (!source->host->polls)
        return;
    else if (source->failures > 0)
        delay = backoff_delay(source->failures - 1, FIRST_RETRY, interval);
    if (!source->fetch)
        timer_start(&source->timer, delay, begin_fetch, source);
}

/* These three return whether anything changed. */
static bool take_commit(GitSource *source, const FetchResult *result) {
    if (!result)
        return false;
    source->bytes_received += result->bytes_received;
    if (result->rebuilt)
        log_warning(nullptr, "source %s: its mirror was damaged, and is rebuilt",
                    source->config->name);
    if (text_equal(source->commit, result->commit))
        return result->rebuilt;
    text_replace(&source->commit, result->commit);
    source->repairs = 0;
    if (!source->host->dry)
        store_set_source_revision(source->host->store, source->config->name, source->identity,
                                  source->commit);
    log_info(nullptr, "source %s: at %.7s, %s", source->config->name, source->commit,
             result->subject);
    return true;
}

static bool take_notes(GitSource *source, const Vector *notes) {
    bool changed = notes->count != source->notes.count;
    Arena arena = {};
    Vector copies = {};
    VECTOR_EACH (const char, note, notes) {
        vector_push(&arena, &copies, arena_strdup(&arena, note));
        if (vector_contains_text(&source->notes, note))
            continue;
        changed = true;
        log_warning(nullptr, "source %s: %s", source->config->name, note);
    }
    arena_free(&source->notes_arena);
    source->notes_arena = arena;
    source->notes = copies;
    return changed;
}

static bool take_error(GitSource *source, Error *error) {
    AUTO_ERROR Error *earlier = source->error;
    source->error = error;
    /* A refusal will be the same in a moment, and a server may lock out those who insist. */
    bool may_pass = error && (error->kind == ERROR_TRANSIENT || error->kind == ERROR_SYSTEM);
    source->failures = may_pass ? source->failures + 1 : 0;
    if (text_equal(error ? error->message : nullptr, earlier ? earlier->message : nullptr))
        return false;
    if (error)
        log_warning(nullptr, "source %s: %s", source->config->name, error->message);
    else
        log_info(nullptr, "source %s: works again", source->config->name);
    return true;
}

static void on_polled(void *context, Error *error, const FetchResult *result) {
    GitSource *source = context;
    source->fetch = nullptr;
    bool is_news = source->answers_request || source->is_repair;
    source->answers_request = false;
    is_news |= take_error(source, error);
    if (take_commit(source, result))
        is_news = true;
    else
        worker_drop_spare();
    is_news |= take_notes(source, result ? &result->notes : &(Vector){});
    schedule(source);
    if (is_news)
        source->host->fetched(source->host->context, source);
}

/* A bundle that is refused is its sender's concern, and no fault of the source. */
static void on_imported(void *context, Error *error, const FetchResult *result) {
    GitSource *source = context;
    SourceImport *import = TAKE(source->import);
    source->fetch = nullptr;
    bool moved = result && !text_equal(result->commit, source->commit);
    take_commit(source, result);
    if (moved) {
        error_clear(&source->error);
        take_notes(source, &result->notes);
    }
    schedule(source);
    if (result)
        source->host->fetched(source->host->context, source);
    import_end(import, error, result, moved);
}

static void begin_fetch(void *context) {
    GitSource *source = context;
    AUTO_ARENA Arena arena = {};
    FetchRequest request = make_request(source, &arena);
    bool needs_stamps = !source->commit && !source->config->allow_rewind &&
                        (source_is_forward_only(source->config) || source->imports.count > 0);
    if (needs_stamps &&
        !source->host->stamped(source->host->context, source, &arena, &request.stamped))
        return;

    request.damaged = source->is_repair = source->damaged;
    source->repairs += source->damaged;
    source->damaged = false;
    if (source->imports.count > 0) {
        source->import = source->imports.items[0];
        vector_remove(&source->imports, source->import);
        request.bundle = &source->import->file;
        request.bundle_name = source->import->name;
        source->fetch = fetch_start(&request, on_imported, source);
        return;
    }
    source->answers_request = source->asked;
    source->asked = false;
    source->fetch = fetch_start(&request, on_polled, source);
    if (source->answers_request) /* Someone waits, and a render is likely to follow. */
        worker_prepare_spare();
}

void source_fetch_now(GitSource *source) {
    source->asked = true;
    schedule(source);
}

void source_report_damage(GitSource *source) {
    if (source->damaged || (source->fetch && source->is_repair))
        return;
    source->damaged = true;
    schedule(source);
}

void source_reconfigure(GitSource *source, const SourceConfig *config) {
    bool changed = !source_config_equal(source->config, config);
    take_config(source, config);
    if (!changed)
        return;
    /* What is under way follows the old rules. */
    fetch_cancel(TAKE(source->fetch));
    if (source->import)
        vector_push(nullptr, &source->imports, TAKE(source->import));
    source_fetch_now(source);
}

SourceImport *source_import(GitSource *source, int file, const char *name,
                            SourceImportCallback *callback, void *context) {
    SourceImport *import = NEW(SourceImport);
    *import = (SourceImport){fcntl(file, F_DUPFD_CLOEXEC, 0), must_strdup(name), callback, context};
    vector_push(nullptr, &source->imports, import);
    schedule(source);
    return import;
}

void source_refuse_imports(GitSource *source, const Error *cause) {
    while (source->imports.count > 0) {
        SourceImport *import = source->imports.items[0];
        vector_remove(&source->imports, import);
        Error *error =
            error_hint(error_as(error_copy(cause), ERROR_TRANSIENT),
                       "Nothing was imported: a first bundle is checked against the commits "
                       "in the cluster, so that it cannot move the site back.");
        import_end(import, error, nullptr, false);
    }
}

void source_import_cancel(SourceImport *import) {
    if (import)
        import->callback = nullptr;
}

static void on_looked_up(void *context, Error *error, const FetchResult *result) {
    const SourceLookup lookup = *(SourceLookup *)context;
    free(context);
    lookup.callback(lookup.context, error, result ? result->commit : nullptr);
}

static SourceLookup *start_lookup(GitSource *source, const char *revision, bool only_reached,
                                  SourceLookupCallback *callback, void *context) {
    AUTO_ARENA Arena arena = {};
    FetchRequest request = make_request(source, &arena);
    request.revision = revision;
    request.only_reached = only_reached;
    request.dry = true;
    SourceLookup *lookup = NEW(SourceLookup);
    *lookup = (SourceLookup){fetch_start(&request, on_looked_up, lookup), callback, context};
    return lookup;
}

SourceLookup *source_look_up(GitSource *source, const char *revision,
                             SourceLookupCallback *callback, void *context) {
    return start_lookup(source, revision, false, callback, context);
}

SourceLookup *source_look_back(GitSource *source, const char *commit,
                               SourceLookupCallback *callback, void *context) {
    return start_lookup(source, commit, true, callback, context);
}

void source_lookup_cancel(SourceLookup *lookup) {
    if (lookup)
        fetch_cancel(lookup->fetch);
    free(lookup);
}
