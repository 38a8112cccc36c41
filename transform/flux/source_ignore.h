/* source_ignore.h: a view of a Source without the files that `.sourceignore` excludes.
 * The patterns are those of .gitignore. The last that matches a file, or one of its folders,
 * decides; so, as in Flux, a file in an excluded folder can be included again. */
#pragma once

#include "transform/base/source.h"

typedef struct {
    bool flux_defaults;   /* Also exclude what Flux does: CI settings, pictures and archives. */
    const char *patterns; /* Lines that overrule every file; may be nullptr. */
} SourceIgnoreOptions;

/* `inner` is borrowed, and must outlive the result. */
Source *source_ignore_open(Source *inner, const SourceIgnoreOptions *options);
