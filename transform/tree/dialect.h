/* dialect.h: the few places where Go's YAML reader and libyaml disagree about what is valid.
 * Positions are byte offsets into the text. */
#pragma once

#include "transform/base/buffer.h"

/* The offset of a line and column, both counted from 0 and in characters. */
size_t dialect_offset(const char *text, size_t length, size_t line, size_t column);
/* The length of what starts at `at`, if libyaml counts a line there and it has no "\n"; else 0. */
size_t dialect_rare_break(const char *at);
/* libyaml has stopped at `offset`. If Go would have gone on, rewrites the text to mean the same
 * and returns true. */
bool dialect_mend(Buffer *text, size_t offset);
/* A quick look for "\/" anywhere in the text. */
bool dialect_may_escape_slash(const char *text, size_t length);
/* Whether the first text between double quotes has "\/", which Go refuses. */
bool dialect_escapes_slash(const char *text, size_t length);
