/* base_fetch.h: copying a remote base or file into the cache. It blocks. */
#pragma once

#include "agent/config/source.h"

/* Fills one of the folders of base_spec.h, whole or not at all. `parent` is the source whose
 * content names the URL; nullptr stands for a person at a terminal, whose own keys and paths work,
 * and for whom a copy that is there is replaced. */
[[nodiscard]] Error *base_fetch(Arena *arena, const SourceConfig *parent, const char *cache,
                                const char *url);
