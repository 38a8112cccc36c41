/* bundle.h: taking a git bundle into a mirror. The file is only ever read. */
#pragma once

#include "agent/git/bundle_header.h"
#include "agent/git/mirror.h"

/* ERROR_NOT_FOUND if the file does not even start as a bundle. */
[[nodiscard]] Error *bundle_read_header(Arena *arena, int file, BundleHeader *out_header);
/* A commit that the bundle builds on and the mirror lacks, or nullptr. */
const char *bundle_missing_prerequisite(const BundleHeader *header, Mirror *mirror);
/* Stores the objects, and adds the size to *bytes_read. A file that is cut or damaged is refused
 * before anything is written. */
[[nodiscard]] Error *bundle_store(int file, const BundleHeader *header, Mirror *mirror,
                                  uint64_t *bytes_read);
