/* Any text is a path or an error; a path that was made can be found; any key can be named. */
#include <string.h>

#include "tests/fuzz/trees.h"
#include "transform/tree/path.h"
#include "transform/tree/yaml.h"

static const char sample[] =
    "{a: {b.c: 1, '*': 2, n: null}, l: [{name: x, e: [1, 2]}, {name: y}, z]}";

static void check_key_can_be_named(Arena *arena, const char *key) {
    Node *map = node_new(arena, NODE_MAP, nullptr);
    const Node *field = node_put_string(arena, node_put_map(arena, map, key), key, "value");
    AUTO_BUFFER Buffer text = {};
    path_append_location(&text, field);
    Path path;
    REQUIRE(succeeded(path_parse(arena, buffer_text(&text), 0, &path)));
    REQUIRE(path_find_first(map, &path) == field);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    AUTO_ARENA Arena arena = {};
    const char *text = arena_copy(&arena, data, size);
    check_key_can_be_named(&arena, text);
    for (unsigned flags = 0; flags <= PATH_PATTERNS; flags++) {
        Node *root = nullptr;
        REQUIRE(succeeded(yaml_parse_one(&arena, "sample", sample, strlen(sample), 0, &root)));
        Path path;
        Vector made = {};
        if (!succeeded(path_parse(&arena, text, flags, &path)) ||
            !succeeded(path_ensure(&arena, root, &path, nullptr, &made)))
            continue;
        require_sound_links(root);
        Vector found = {};
        path_find(&arena, root, &path, &found);
        VECTOR_EACH (Node, node, &made)
            REQUIRE(flags == PATH_PATTERNS || vector_contains(&found, node));
    }
    return 0;
}
