/* selector.h: the `target` of a patch, which picks objects. The arena owns a selector. */
#pragma once

#include "transform/edit/resource_set.h"

typedef struct Selector Selector;

/* Reads group, version, kind, name and namespace, which are anchored regular expressions, and
 * labelSelector and annotationSelector, in Kubernetes' syntax. nullptr selects everything. */
[[nodiscard]] Error *selector_parse(Arena *arena, const Node *target, Selector **out_selector);
bool selector_matches(const Selector *selector, const Node *object);

/* Pushes the resources that match by their first or their present name and namespace.
 * The vector is on the heap. */
void selector_select(const Selector *selector, ResourceSet *set, Vector *out);

/* The two halves of a selector, which replacements test apart. */
bool selector_tests_id(const Selector *selector);
bool selector_matches_any_id(const Selector *selector, const Resource *resource);
bool selector_tests_pairs(const Selector *selector);
bool selector_matches_pairs(const Selector *selector, const Node *object);
/* What narrows the search for matches. */
ResourceClue selector_clue(const Selector *selector);
