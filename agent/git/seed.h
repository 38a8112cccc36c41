/* seed.h: filling an empty mirror from a repository on this machine by copying its packs, which is
 * far quicker for a long history than making new ones. */
#pragma once

#include "agent/git/objects.h"

/* In the .keep file of a pack that came this way. Such packs refer to no others, and stay. */
#define SEED_MARK "seed\n"

/* Copies every object or none. Does nothing if the mirror has a pack, or if the repository has
 * none or borrows objects from elsewhere. */
[[nodiscard]] Error *mirror_seed(Mirror *mirror, git_repository *repository);
