#include "transform/tree/expansion.h"

#include "transform/tree/scalar.h"

/* The map's own keys win, then earlier sources. */
static Error *merge_keys(Arena *arena, Node *map, const Node *source) {
    if (!node_is_map(source))
        return error_at(&source->origin, "\"<<\" takes a map, or a list of maps");
    NODE_EACH (child, source)
        if (!node_find(map, child->key))
            node_add(arena, map, node_clone(arena, child));
    return nullptr;
}

Error *expansion_apply(Arena *arena, const Expansion *expansion) {
    Node *node = expansion->node;
    if (!expansion->is_merge) {
        uint8_t key_style = node->style & STYLE_OF_KEY;
        node_assign(arena, node, node_clone(arena, expansion->source), nullptr);
        node->style = (node->style & ~STYLE_OF_KEY) | key_style;
        return nullptr;
    }
    if (!node_is_list(expansion->source))
        return merge_keys(arena, node, expansion->source);
    NODE_EACH (source, expansion->source)
        TRY(merge_keys(arena, node, source));
    return nullptr;
}
