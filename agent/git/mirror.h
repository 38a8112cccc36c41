/* mirror.h: reading a source's mirror. For workers only: it loads libgit2, and blocks.
 * Commits are 40 hex digits. An object that should be there and cannot be read is always
 * ERROR_CORRUPT, never ERROR_NOT_FOUND: damage must not look like deleted files. */
#pragma once

#include "transform/base/error.h"
#include "transform/base/vector.h"

typedef struct Mirror Mirror;

[[nodiscard]] Error *mirror_open(const char *folder, Mirror **out_mirror);
/* The same, but makes the folder, a bare repository, if it is missing. */
[[nodiscard]] Error *mirror_create(const char *folder, Mirror **out_mirror);
/* Closes *mirror, which may be nullptr, and sets it to nullptr. */
void mirror_close(Mirror **mirror);
#define AUTO_MIRROR CLEANUP(mirror_close)

/* `id` may be nullptr. */
bool mirror_has(Mirror *mirror, const char *id);
/* The commit that an id leads to, through any tags. The id may be a short one.
 * ERROR_NOT_FOUND if there is no such object, ERROR_INVALID if it is no commit. */
[[nodiscard]] Error *mirror_find_commit(Mirror *mirror, Arena *arena, const char *id,
                                        const char **out_commit);
/* Checks that every file of the commit is there. What it shares with `checked`, another commit or
 * nullptr, is taken on trust. */
[[nodiscard]] Error *mirror_check_files(Mirror *mirror, const char *commit, const char *checked);
/* The first line of the commit's message, safe to print. */
[[nodiscard]] Error *mirror_subject(Mirror *mirror, Arena *arena, const char *commit,
                                    const char **out_subject);

/* Whether `ancestor` is `commit` or lies in its history. Dates play no part. */
bool mirror_is_ancestor(Mirror *mirror, const char *ancestor, const char *commit);
/* The committer's date, in seconds since 1970; 0 if it cannot be read. */
int64_t mirror_commit_time(Mirror *mirror, const char *commit);
/* Adds the commit and a thinning sample of its ancestors, which tell a server what we have. */
void mirror_sample_history(Mirror *mirror, Arena *arena, const char *commit, Vector *out_commits);

typedef struct {
    const char *app;
    const char *commit;
} PruneTrailer;

/* Adds a PruneTrailer for each app that a `Syncd-Prune:` trailer names in since..commit, newest
 * first. If `since` is nullptr or is not in the mirror, only `commit` itself is read. */
[[nodiscard]] Error *mirror_prune_trailers(Mirror *mirror, Arena *arena, const char *since,
                                           const char *commit, Vector *out_trailers);
