/* memory_source.h: a Source made from one text, in which a line "@@ PATH" starts a file.
 * What comes before the first such line is kustomization.yaml. */
#pragma once

#include "transform/base/source.h"

/* The caller frees it with source_free(). */
Source *memory_source_open(const char *text, size_t length);
