#include "transform/tree/parcel.h"

Node *parcel_wrap(Arena *arena, const Node *node) {
    Node *parcel = node_new(arena, NODE_MAP, nullptr);
    node_put_int(arena, parcel, "kind", node->kind);
    node_put_int(arena, parcel, "flags", node->flags);
    node_put_int(arena, parcel, "style", node->style);
    node_put_string(arena, parcel, "key", node->key);
    node_put_string(arena, parcel, "file", node->origin.file);
    node_put_string(arena, parcel, "step", node->origin.step);
    node_put_int(arena, parcel, "line", node->origin.line);
    node_put_int(arena, parcel, "column", node->origin.column);
    node_put_string(arena, parcel, "text", node_text(node));
    NODE_EACH (child, node)
        node_append(arena, node_ensure(arena, parcel, "children", NODE_LIST, nullptr),
                    parcel_wrap(arena, child));
    return parcel;
}

Node *parcel_unwrap(Arena *arena, const Node *parcel) {
    if (!parcel)
        return nullptr;
    Origin origin = {
        .file = arena_strdup(arena, node_text(node_find(parcel, "file"))),
        .step = arena_strdup(arena, node_text(node_find(parcel, "step"))),
        .line = (uint32_t)node_int(node_find(parcel, "line"), 0),
        .column = (uint32_t)node_int(node_find(parcel, "column"), 0),
    };
    NodeKind kind = (NodeKind)node_int(node_find(parcel, "kind"), NODE_NULL);
    const Node *text = node_find(parcel, "text");
    Node *node = text ? node_new_scalar(arena, kind, text->text, text->length, &origin)
                      : node_new(arena, kind, &origin);
    NODE_EACH (child, node_find(parcel, "children")) {
        if (kind == NODE_MAP)
            node_put(arena, node, NODE_TEXT(child, "key"), parcel_unwrap(arena, child));
        else
            node_append(arena, node, parcel_unwrap(arena, child));
    }
    node->flags = (uint8_t)node_int(node_find(parcel, "flags"), 0);
    node->style = (uint8_t)node_int(node_find(parcel, "style"), 0);
    return node;
}
