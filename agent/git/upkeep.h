/* upkeep.h: what the one writer of a mirror does beside fetching: lock, refs, packs, repair. */
#pragma once

#include "agent/git/mirror.h"

/* Waits for the mirror's turn, which lasts until the descriptor is closed. The kernel holds the
 * lock, so it cannot go stale. */
[[nodiscard]] Error *mirror_lock(const char *folder, int *out_descriptor);

/* A Vector of Ref. Lines that cannot be read are left out. */
Vector mirror_read_refs(Mirror *mirror, Arena *arena);
/* Replaces them all at once, and writes nothing if they are the same. */
[[nodiscard]] Error *mirror_write_refs(Mirror *mirror, const Vector *refs);

/* Removes what an interrupted writer left behind. */
void mirror_sweep(Mirror *mirror);
/* Whether mirror_consolidate() has work. */
bool mirror_is_fragmented(Mirror *mirror);
/* Merges the newest packs. All that the ids in `roots` lead to is kept, and so is what can be read
 * of `spares`; other objects may go. */
[[nodiscard]] Error *mirror_consolidate(Mirror *mirror, const Vector *roots, const Vector *spares);

/* Copies those of the ids that can be read whole, with their history. */
[[nodiscard]] Error *mirror_salvage(Mirror *damaged, Mirror *fresh, const Vector *ids);
/* Puts the folder `fresh` in the place of `folder`. */
[[nodiscard]] Error *mirror_replace(const char *folder, const char *fresh);
