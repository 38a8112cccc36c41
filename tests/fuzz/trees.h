/* trees.h: what must hold of any tree that a fuzzed input gives. */
#pragma once

#include "tests/fuzz/fuzz.h"
#include "transform/tree/json.h"

static inline void require_sound_links(const Node *node) {
    NODE_EACH (child, node) {
        REQUIRE(child->parent == node);
        REQUIRE(node->kind == NODE_LIST || node_find(node, child->key) == child);
        require_sound_links(child);
    }
}

static inline void require_valid_json(Arena *arena, const Node *node) {
    AUTO_BUFFER Buffer text = {};
    json_write(&text, node, 0);
    Node *again = nullptr;
    REQUIRE(succeeded(json_parse(arena, text.data, text.length, &again)));
}
