/* submodule.h: a commit's submodules, whose objects live in the same mirror as its own. */
#pragma once

#include "agent/git/mirror.h"
#include "agent/git/update.h"

/* Adds the commit of each submodule that is in the mirror, nested ones included. */
[[nodiscard]] Error *submodules_list(Arena *arena, Mirror *mirror, const char *commit,
                                     Vector *out_commits);

typedef struct {
    const SourceConfig *source;
    const char *commit;
    const char *previous; /* A commit whose submodules were fetched before, or nullptr. */
    bool is_online;
} SubmoduleFetch;

/* Fetches those that are missing. One that cannot be had becomes a note in the result, and an error
 * only for an app that reads it. */
[[nodiscard]] Error *submodules_fetch(Arena *arena, Mirror *mirror, const SubmoduleFetch *fetch,
                                      FetchResult *result);
