/* order.c: the order of the output. */
#include <string.h>

#include "transform/base/text.h"
#include "transform/kustomize/layer.h"

typedef struct {
    Resource *resource;
    int rank;
    const char *kind_text;
    const char *name_text;
} SortKey;

static int rank_of(const Node *custom_order, const char *kind) {
    if (!custom_order)
        return gvk_default_rank(kind);
    int rank = 0;
    const Node *first = node_find(custom_order, "orderFirst");
    NODE_EACH (entry, first)
        if (text_equal(entry->text, kind))
            rank = (int)node_position(entry) - (int)first->length;
    NODE_EACH (entry, node_find(custom_order, "orderLast"))
        if (text_equal(entry->text, kind))
            rank = (int)node_position(entry) + 1;
    return rank;
}

static int compare_keys(const void *left_key, const void *right_key) {
    const SortKey *left = left_key;
    const SortKey *right = right_key;
    if (left->rank != right->rank)
        return left->rank - right->rank;
    int by_kind = strcmp(left->kind_text, right->kind_text);
    if (by_kind == 0)
        return strcmp(left->name_text, right->name_text);
    /* Kubernetes' own Namespace comes before another group's kind of that name. */
    const Gvk *one = &left->resource->id.gvk;
    const Gvk *other = &right->resource->id.gvk;
    bool reversed = text_equal(one->kind, "Namespace") && text_equal(other->kind, "Namespace") &&
                    (!*one->group || !*other->group);
    return reversed ? -by_kind : by_kind;
}

static void sort_by_kind(Vector *resources, const Node *custom_order) {
    AUTO_ARENA Arena arena = {};
    Vector keys = {};
    VECTOR_EACH (Resource, resource, resources) {
        const ResourceId *id = &resource->id;
        SortKey *key = ARENA_NEW(&arena, SortKey);
        *key = (SortKey){resource, rank_of(custom_order, id->gvk.kind),
                         gvk_sort_text(&arena, &id->gvk),
                         ARENA_JOIN(&arena, *id->namespace ? id->namespace : "~X", "|", id->name)};
        vector_push(&arena, &keys, key);
    }
    vector_sort(&keys, compare_keys);
    for (size_t i = 0; i < keys.count; i++)
        resources->items[i] = ((SortKey *)keys.items[i])->resource;
}

Error *order_resources(const Layer *top, Vector *resources) {
    const Node *options = node_find(top->kustomization, "sortOptions");
    const Node *custom_order = node_find(options, "legacySortOptions");
    bool by_kind = !top->build->options->keep_order;
    if (options) {
        by_kind = text_equal(NODE_TEXT(options, "order"), "legacy");
        if (!by_kind && !text_equal(NODE_TEXT(options, "order"), "fifo"))
            return error_at(&options->origin, "sortOptions.order must be legacy or fifo");
        if (!by_kind && custom_order)
            return error_at(&custom_order->origin, "legacySortOptions needs `order: legacy`");
    }
    if (by_kind)
        sort_by_kind(resources, custom_order);
    return nullptr;
}
