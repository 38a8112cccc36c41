/* label_selector.h: Kubernetes' label selectors, as text: "app=web,tier in (a, b),!canary".
 * The arena owns a parsed selector. */
#pragma once

#include "transform/base/vector.h"
#include "transform/tree/node.h"

/* {} selects everything. */
typedef struct {
    Vector requirements;
    const char *required_pair; /* One "key=value" that every match has, or nullptr. */
} LabelSelector;

[[nodiscard]] Error *label_selector_parse(Arena *arena, const char *text,
                                          LabelSelector *out_selector);
/* `pairs` is a map of labels or annotations, or nullptr. */
bool label_selector_matches(const LabelSelector *selector, const Node *pairs);
