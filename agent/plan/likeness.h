/* likeness.h: whether a live value is what the server would make of a declared one. */
#pragma once

#include "transform/tree/node.h"

/* In order, so that the likeness of a whole is the least of its parts'. */
typedef enum {
    UNLIKE,
    PERHAPS_ALIKE, /* They differ only by what may be a default or an omitted zero. */
    ALIKE,
} Likeness;

/* `live` is nullptr where there is no value. */
Likeness likeness_of(const Node *wanted, const Node *live, bool is_builtin);
/* Of a key that only the live side has, inside an atomic value. */
Likeness likeness_of_extra(const Node *live, bool is_builtin);

/* Inside an atomic value: the child of `other` that stands for the child of `parent` at
 * `position`, or nullptr. List items are told apart by a name if both lists have them. */
Node *counterpart(const Node *parent, size_t position, const Node *other);
