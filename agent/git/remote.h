/* remote.h: another repository, on this machine or on a server. It blocks.
 * Errors start with its URL, without credentials. */
#pragma once

#include "agent/config/source.h"
#include "agent/git/mirror.h"
#include "agent/git/refs.h"

typedef struct Remote Remote;

typedef struct {
    Vector ids;     /* The commits and tags to get. */
    Vector haves;   /* Commits of the mirror that the remote may know too. */
    bool tips_only; /* History is not needed. */
} Wish;

/* Connects on first use. The arena holds the remote and all that it returns. */
[[nodiscard]] Error *remote_open(Arena *arena, const SourceConfig *source, Remote **out_remote);
/* Closes *remote, which may be nullptr, and sets it to nullptr. */
void remote_close(Remote **remote);
#define AUTO_REMOTE CLEANUP(remote_close)

/* Adds a Ref for each that matches one of the patterns (see ref_matches()). */
[[nodiscard]] Error *remote_list(Remote *remote, const char *const *patterns, Vector *out_refs);
/* Finds the ref that `wanted` follows, leaving its `commit` aside; else ERROR_NOT_FOUND. */
[[nodiscard]] Error *remote_choose(Remote *remote, const SourceRef *wanted, const Ref **out_ref);
/* Gets the ids of listed refs. Those that the mirror has cost nothing. */
[[nodiscard]] Error *remote_fetch(Remote *remote, Mirror *mirror, const Wish *wish);
/* Gets an object that no ref need point at, by its full or short id; else ERROR_NOT_FOUND.
 * The wish's own ids are not used. */
[[nodiscard]] Error *remote_fetch_id(Remote *remote, Mirror *mirror, const char *id, Wish wish);
/* Gets what a user's text names: a tag, a branch, a full ref or an id. Sets the object's id. */
[[nodiscard]] Error *remote_fetch_revision(Remote *remote, Mirror *mirror, const char *revision,
                                           Wish wish, const Ref **out_ref);
/* Makes the ref point at its id, a commit of the mirror that has no parents, whatever it was. */
[[nodiscard]] Error *remote_push(Remote *remote, Mirror *mirror, const Ref *ref);
uint64_t remote_bytes_received(const Remote *remote);
