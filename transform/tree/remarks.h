/* remarks.h: the comments of a YAML text, which libyaml skips, handed out to its nodes as Go's
 * reader hands them out. */
#pragma once

#include <yaml.h>

#include "transform/base/vector.h"

/* Each is nullptr, or lines without their indentation. */
typedef struct {
    const char *above;
    const char *beside;
    const char *below;
} Comments;

typedef struct {
    Arena *arena;
    Vector all;
    size_t next;
    Comments waiting;
} Remarks;

/* Stops at the first syntax error, which it leaves for the parser to report. */
Remarks remarks_find(Arena *arena, const char *text, size_t length);
/* Adds the comments that are due at `mark` to those waiting. */
void remarks_reach(Remarks *remarks, yaml_mark_t mark);
/* The same at the end of a block that is indented to `column`, before the text at `mark`. */
void remarks_close_block(Remarks *remarks, size_t column, yaml_mark_t mark);
/* Hands over all that are waiting. */
Comments remarks_take(Remarks *remarks);
