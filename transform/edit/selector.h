/* selector.h: the `target` of a patch, which picks objects. The arena owns a selector. */
#pragma once

#include "transform/tree/node.h"

typedef struct Selector Selector;

/* Reads group, version, kind, name and namespace, which are anchored regular expressions, and
 * labelSelector and annotationSelector, in Kubernetes' syntax. NULL selects everything. */
MUST_CHECK Error *selector_parse(Arena *arena, const Node *target, Selector **out_selector);
bool selector_matches(const Selector *selector, const Node *object);
