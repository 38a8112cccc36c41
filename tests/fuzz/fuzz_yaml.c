/* Whatever is read as YAML is a sound tree, is valid JSON, and survives being written and read. */
#include <string.h>

#include "tests/fuzz/trees.h"
#include "transform/base/text.h"
#include "transform/tree/explain.h"

/* Writing replaces bytes that are not UTF-8, and reading takes a key "<<" for a merge. */
static bool can_survive(const Node *node) {
    NODE_EACH (child, node)
        if (!can_survive(child))
            return false;
    if (node->key && (text_equal(node->key, "<<") || !utf8_is_valid(node->key, strlen(node->key))))
        return false;
    return !node_is_scalar(node) || utf8_is_valid(node->text, node->length);
}

static void check_document(Arena *arena, const Node *document) {
    require_sound_links(document);
    require_valid_json(arena, document);
    AUTO_BUFFER Buffer text = {};
    yaml_write(&text, document, 0);
    Node *again = nullptr;
    if (can_survive(document)) {
        REQUIRE(succeeded(
            yaml_parse_one(arena, "again", text.data, text.length, YAML_1_1_BOOLEANS, &again)));
        REQUIRE(node_equal(document, again));
    }
    yaml_write_explained(&text, document);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const unsigned modes[] = {YAML_AS_WRITTEN, YAML_1_1_BOOLEANS | YAML_LAST_KEY_WINS};
    for (size_t i = 0; i < ARRAY_LENGTH(modes); i++) {
        AUTO_ARENA Arena arena = {};
        Vector documents = {};
        if (!succeeded(yaml_parse(&arena, "input", (const char *)data, size, modes[i], &documents)))
            continue;
        VECTOR_EACH (Node, document, &documents)
            if (succeeded(yaml_resolve(&arena, document, RESOLVE_AS_OUTPUT)))
                check_document(&arena, document);
    }
    return 0;
}
