#include "agent/plan/likeness.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "agent/plan/defaults.h"
#include "transform/base/text.h"
#include "transform/tree/leaves.h"

static const struct {
    const char *suffix;
    long double factor;
} quantity_suffixes[] = {
    {"", 1},        {"n", 1e-9L},   {"u", 1e-6L},   {"m", 1e-3L},   {"k", 1e3L},    {"M", 1e6L},
    {"G", 1e9L},    {"T", 1e12L},   {"P", 1e15L},   {"E", 1e18L},   {"Ki", 0x1p10}, {"Mi", 0x1p20},
    {"Gi", 0x1p30}, {"Ti", 0x1p40}, {"Pi", 0x1p50}, {"Ei", 0x1p60},
};

/* In thousandths, to which the server rounds up. NAN if it is no quantity. */
static long double quantity_of(const char *text) {
    char *suffix = nullptr;
    long double number = strtold(text, &suffix);
    for (size_t i = 0; suffix != text && i < ARRAY_LENGTH(quantity_suffixes); i++) {
        if (!text_equal(suffix, quantity_suffixes[i].suffix))
            continue;
        long double thousandths = number * quantity_suffixes[i].factor * 1000;
        long double nearest = roundl(thousandths);
        return fabsl(thousandths - nearest) < 1e-4L ? nearest : ceill(thousandths);
    }
    return NAN;
}

static bool holds_quantity(const Node *node) {
    const char *parent = node->parent ? node->parent->key : nullptr;
    return TEXT_IS_ONE_OF(parent, "limits", "requests", "hard", "capacity", "max", "min", "default",
                          "defaultRequest", "maxLimitRequestRatio", "podFixed", "target") ||
           (TEXT_IS_ONE_OF(node->key, "sizeLimit", "divisor") && !text_equal(parent, "data"));
}

static bool is_number(const Node *node) {
    return node->kind == NODE_INT || node->kind == NODE_FLOAT;
}

static bool scalars_are_alike(const Node *wanted, const Node *live, bool is_builtin) {
    if (node_equal(wanted, live))
        return true;
    if (!node_text(live))
        return false;
    if (is_builtin && holds_quantity(wanted))
        return quantity_of(wanted->text) == quantity_of(live->text);
    bool has_fraction = wanted->kind == NODE_FLOAT || live->kind == NODE_FLOAT;
    return has_fraction && is_number(wanted) && is_number(live) &&
           strtod(wanted->text, nullptr) == strtod(live->text, nullptr);
}

Likeness likeness_of_extra(const Node *live, bool is_builtin) {
    if (!is_builtin)
        return PERHAPS_ALIKE;
    return node_is_default(live) ? ALIKE : UNLIKE;
}

static Likeness likeness_of_children(const Node *wanted, const Node *live, bool is_builtin) {
    bool is_map = node_is_map(wanted);
    if (live->kind != wanted->kind || (!is_map && node_count(wanted) != node_count(live)))
        return UNLIKE;
    Likeness least = ALIKE;
    for (size_t i = 0; i < node_count(wanted) && least != UNLIKE; i++) {
        const Node *child = node_at(wanted, i);
        const Node *other = is_map ? node_find(live, child->key) : node_at(live, i);
        Likeness likeness = likeness_of(child, other, is_builtin);
        least = MIN(least, likeness);
    }
    NODE_EACH (child, is_map ? live : nullptr) {
        Likeness likeness =
            node_find(wanted, child->key) ? ALIKE : likeness_of_extra(child, is_builtin);
        least = MIN(least, likeness);
    }
    return least;
}

Likeness likeness_of(const Node *wanted, const Node *live, bool is_builtin) {
    if (wanted->kind == NODE_NULL)
        return ALIKE;
    if (node_is_nothing(live))
        return is_builtin && node_is_zero(wanted) ? PERHAPS_ALIKE : UNLIKE;
    if (!node_is_scalar(wanted))
        return likeness_of_children(wanted, live, is_builtin);
    return scalars_are_alike(wanted, live, is_builtin) ? ALIKE : UNLIKE;
}

Node *counterpart(const Node *parent, size_t position, const Node *other) {
    const Node *child = node_at(parent, position);
    if (!other || other->kind != parent->kind)
        return nullptr;
    if (node_is_map(parent))
        return node_find(other, child->key);
    Node *beside = node_at(other, position);
    const Node *name = node_find(child, "name");
    if (!name || node_equal(name, node_find(beside, "name")) || !list_key_field(parent))
        return beside;
    NODE_EACH (item, other)
        if (node_equal(name, node_find(item, "name")))
            return item;
    return nullptr;
}
