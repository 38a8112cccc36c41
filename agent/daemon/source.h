/* source.h: one configured source in the daemon: its polling, and the commit that it stands at. */
#pragma once

#include "agent/git/update.h"
#include "store/store.h"
#include "transform/base/vector.h"

typedef struct GitSource GitSource;

typedef struct {
    Store *store;
    const char *state_dir; /* Mirrors go under <state_dir>/mirrors. */
    bool polls;            /* False for a single run: it fetches only when asked. */
    bool dry;              /* The accepted commit is not recorded. */
    /* After a fetch that changed the commit, the error or the notes, or that was asked for. */
    void (*fetched)(void *context, GitSource *source);
    /* Adds the commits (strings) that the source's apps found stamped on the cluster. Returns
     * false while they are still looking; the daemon then calls source_fetch_now() again. */
    bool (*stamped)(void *context, const GitSource *source, Arena *arena, Vector *out_commits);
    void *context;
} SourceHost;

/* Borrows `host` and `config`. It starts at the commit that the ledger has, and does not fetch
 * until the first source_fetch_now(). */
GitSource *source_new(const SourceHost *host, const SourceConfig *config);
/* Borrows an equal or changed configuration; the old one may be freed afterwards. A changed one
 * implies source_fetch_now(). */
void source_reconfigure(GitSource *source, const SourceConfig *config);
void git_source_free(GitSource *source);

const SourceConfig *source_config(const GitSource *source);
const char *source_mirror(const GitSource *source);
/* The last commit accepted, or nullptr. */
const char *source_commit(const GitSource *source);
/* Why the last fetch failed, or nullptr. */
const Error *source_error(const GitSource *source);
/* Strings for status. */
const Vector *source_notes(const GitSource *source);
uint64_t source_bytes_received(const GitSource *source);

/* Asks for a fetch that starts no earlier than now. Calls in one turn of the loop share it. */
void source_fetch_now(GitSource *source);
/* True from source_fetch_now() until `fetched` is called for it. A routine poll does not count. */
bool source_is_fetching(const GitSource *source);
/* A render met ERROR_CORRUPT. `fetched` is called once the mirror has been rebuilt. */
void source_report_damage(GitSource *source);

typedef struct SourceImport SourceImport;
/* Owns `error`, and borrows `result`, which is nullptr after one. The handle is gone by now. */
typedef void SourceImportCallback(void *context, Error *error, const FetchResult *result,
                                  bool moved);
/* Takes in an open bundle, which the caller may close at once. `fetched` comes before the callback.
 * If the source is freed first, the callback gets an error. */
SourceImport *source_import(GitSource *source, int file, const char *name,
                            SourceImportCallback *callback, void *context);
/* The import goes on, but the callback is not called. nullptr is accepted. */
void source_import_cancel(SourceImport *import);

typedef struct SourceLookup SourceLookup;
/* Owns `error`. The handle is gone by now. */
typedef void SourceLookupCallback(void *context, Error *error, const char *commit);
/* Finds the commit that a revision's text names, without moving the source. For nullptr, that is
 * the commit to which a fetch would move it. */
SourceLookup *source_look_up(GitSource *source, const char *revision,
                             SourceLookupCallback *callback, void *context);
/* Finds a commit in the history of the accepted one; else ERROR_NOT_FOUND. It fetches nothing. */
SourceLookup *source_look_back(GitSource *source, const char *commit,
                               SourceLookupCallback *callback, void *context);
/* nullptr is accepted. A lookup may outlive its source. */
void source_lookup_cancel(SourceLookup *lookup);

/* Fails the imports that wait for `stamped`, when a cluster cannot be asked. */
void source_refuse_imports(GitSource *source, const Error *cause);
