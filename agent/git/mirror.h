/* mirror.h: reading a source's mirror. For workers only: it loads libgit2, and blocks.
 * Commits are 40 hex digits. An object that should be there and cannot be read is always
 * ERROR_CORRUPT, never ERROR_NOT_FOUND: damage must not look like deleted files. */
#pragma once

#include "transform/base/error.h"
#include "transform/base/vector.h"

typedef struct Mirror Mirror;

MUST_CHECK Error *mirror_open(const char *folder, Mirror **out_mirror);
/* Closes *mirror, which may be NULL, and sets it to NULL. */
void mirror_close(Mirror **mirror);
#define AUTO_MIRROR CLEANUP(mirror_close)

/* The first line of the commit's message, safe to print. */
MUST_CHECK Error *mirror_subject(Mirror *mirror, Arena *arena, const char *commit,
                                 const char **out_subject);

typedef struct {
    const char *app;
    const char *commit;
} PruneTrailer;

/* Adds a PruneTrailer for each app that a `Syncd-Prune:` trailer names in since..commit, newest
 * first. If `since` is NULL or is not in the mirror, only `commit` itself is read. */
MUST_CHECK Error *mirror_prune_trailers(Mirror *mirror, Arena *arena, const char *since,
                                        const char *commit, Vector *out_trailers);
