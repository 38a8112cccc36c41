/* bases.h: remote bases and URL resources, read from a cache that a worker fills.
 * Nothing here loads libgit2 or libcurl. */
#pragma once

#include "agent/config/source.h"
#include "agent/worker/worker.h"
#include "transform/base/source.h"

/* Set the first two members, and clear it after the build. */
typedef struct {
    const char *cache; /* A folder that others may use too; nullptr: the user's own cache. */
    /* Whose content names the bases. nullptr stands for a person at a terminal, whose own SSH keys
     * and local paths work. */
    const SourceConfig *source;
    const char *missing; /* The URL that bases_open() last failed to find. */
    Arena arena;
    Map opened;
} Bases;

/* Both of these are a `fetch_remote` hook for kustomize_build(), with a Bases as the context. */

/* Only reads. For a URL that is not in the cache, sets `missing` and gives an ERROR_TRANSIENT. */
[[nodiscard]] Error *bases_open(void *context, Arena *arena, const char *url, Source **out_source,
                                const char **out_path);
/* For syncctl: fetches what is missing, and tries to renew a copy that is over an hour old. */
[[nodiscard]] Error *bases_fetch_and_open(void *context, Arena *arena, const char *url,
                                          Source **out_source, const char **out_path);

/* The work that puts a URL in the cache. Its answer is empty. The arena holds the request. */
WorkerRequest bases_fetch_request(Arena *arena, const char *cache, const SourceConfig *source,
                                  const char *url);

/* The cache of a person at a terminal. */
const char *bases_user_cache(Arena *arena);

void bases_clear(Bases *bases);
#define AUTO_BASES CLEANUP(bases_clear)
