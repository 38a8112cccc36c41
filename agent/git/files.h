/* files.h: the files in a folder of packs or bundles. */
#pragma once

#include "transform/base/error.h"
#include "transform/base/vector.h"

/* Pushes the path of each regular file that is not hidden, in order. */
[[nodiscard]] Error *folder_list_files(Arena *arena, const char *folder, Vector *out_paths);
