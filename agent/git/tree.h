/* tree.h: the files of a commit as a Source, read straight from the mirror. For workers only. */
#pragma once

#include "agent/git/mirror.h"
#include "transform/base/source.h"

/* The mirror must outlive the Source. Without `submodules`, each is an empty folder; with them,
 * reading into one that has not been fetched is an ERROR_TRANSIENT. */
[[nodiscard]] Error *tree_source_open(Mirror *mirror, const char *commit, bool submodules,
                                      Source **out_source);
/* The id of the file, link or folder at a path that has no link before its last name; "" if there
 * is none. Equal ids mean equal content. */
[[nodiscard]] Error *tree_source_id(Source *source, Arena *arena, const char *path,
                                    const char **out_id);
