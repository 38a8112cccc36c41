#include "agent/worker/bases.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "agent/git/base_spec.h"
#include "agent/git/refs.h"
#include "agent/git/url.h"
#include "agent/worker/fetch_wire.h"
#include "transform/base/digest.h"
#include "transform/base/text.h"

enum {
    RENEW_AFTER_SECONDS = 3600
};

const char *bases_user_cache(Arena *arena) {
    if (!text_is_empty(getenv("XDG_CACHE_HOME")))
        return arena_format(arena, "%s/syncd", getenv("XDG_CACHE_HOME"));
    if (!text_is_empty(getenv("HOME")))
        return arena_format(arena, "%s/.cache/syncd", getenv("HOME"));
    return arena_format(arena, "/var/cache/syncd-%u", (unsigned)getuid());
}

/* Each source has its own, so that none reads what was fetched with another's credentials. */
static const char *own_folder(Arena *arena, const char *cache, const SourceConfig *source) {
    const char *name = source && source->name ? source->name : "";
    if (!cache)
        cache = bases_user_cache(arena);
    return arena_format(arena, "%s/bases/%016" PRIx64, cache, digest_quick(name, strlen(name)));
}

WorkerRequest bases_fetch_request(Arena *arena, const char *cache, const SourceConfig *source,
                                  const char *url) {
    Node *body = nullptr;
    const WorkerRequest request =
        fetch_wire_request(arena, "base", source ? source : &(SourceConfig){}, &body);
    node_put_bool(arena, body, "forPerson", !source);
    node_put_string(arena, body, "cache", own_folder(arena, cache, source));
    node_put_string(arena, body, "url", url);
    return request;
}

static Error *check_allowed(const Bases *bases, Arena *arena, const char *url, BaseSpec *out_spec) {
    if (bases->source && bases->source->refuse_remote_bases)
        return error_new(ERROR_INVALID, "%s is refused, since the source has remoteBases: false",
                         url_redact(arena, url));
    TRY(base_spec_parse(arena, url, out_spec));
    SourceConfig unused;
    return bases->source
               ? source_config_for_url(arena, bases->source, out_spec->repository, &unused)
               : nullptr;
}

Error *bases_open(void *context, Arena *arena, const char *url, Source **out_source,
                  const char **out_path) {
    Bases *bases = context;
    BaseSpec spec;
    TRY(check_allowed(bases, arena, url, &spec));
    BaseCopy copy;
    if (!base_spec_find_copy(&bases->arena, own_folder(arena, bases->cache, bases->source), &spec,
                             &copy)) {
        bases->missing = arena_strdup(&bases->arena, url);
        return error_new(ERROR_TRANSIENT, "%s has not been fetched", url_redact(arena, url));
    }
    *out_path = copy.path;
    *out_source = map_get(&bases->opened, copy.folder);
    if (*out_source)
        return nullptr;
    TRY(source_open_folder(copy.folder, out_source));
    (*out_source)->name = copy.name;
    map_put(&bases->arena, &bases->opened, copy.folder, *out_source);
    return nullptr;
}

static bool needs_renewal(const Bases *bases, const BaseSpec *spec, const BaseCopy *copy) {
    if (bases->source || map_get(&bases->opened, copy->folder) ||
        (spec->ref && is_object_id(spec->ref, ID_LENGTH)))
        return false;
    struct stat facts;
    return text_starts_with(spec->repository, "file://") || stat(copy->folder, &facts) < 0 ||
           llabs((long long)(time(nullptr) - facts.st_mtime)) > RENEW_AFTER_SECONDS;
}

Error *bases_fetch_and_open(void *context, Arena *arena, const char *url, Source **out_source,
                            const char **out_path) {
    const Bases *bases = context;
    BaseSpec spec;
    TRY(check_allowed(bases, arena, url, &spec));
    BaseCopy copy;
    bool is_cached =
        base_spec_find_copy(arena, own_folder(arena, bases->cache, bases->source), &spec, &copy);
    if (!is_cached || needs_renewal(bases, &spec, &copy)) {
        const WorkerRequest request = bases_fetch_request(arena, bases->cache, bases->source, url);
        AUTO_BUFFER Buffer answer = {};
        AUTO_ERROR Error *error = worker_call(&request, &answer);
        if (error && !(is_cached && error->kind == ERROR_TRANSIENT))
            return TAKE(error);
    }
    return bases_open(context, arena, url, out_source, out_path);
}

void bases_clear(Bases *bases) {
    MAP_EACH (slot, &bases->opened)
        source_free(slot->value);
    arena_free(&bases->arena);
    bases->opened = (Map){};
    bases->missing = nullptr;
}
