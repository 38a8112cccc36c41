#include "tests/support/unit.h"

#include <string.h>

#include "transform/base/text.h"
#include "transform/tree/json.h"
#include "transform/tree/yaml.h"

void assert_succeeds(Error *error) {
    if (error)
        fail_msg("%s", error->message);
}

void assert_fails(Error *error, ErrorKind kind, const char *part_of_message) {
    if (!error || error->kind != kind || !text_contains(error->message, part_of_message))
        fail_msg("wanted kind %d and \"%s\", got: %s", kind, part_of_message,
                 error ? error->message : "success");
    error_free(error);
}

Node *tree_of(Arena *arena, const char *yaml) {
    Node *root = nullptr;
    assert_succeeds(yaml_parse_one(arena, "test.yaml", yaml, strlen(yaml), 0, &root));
    return root;
}

void assert_tree(const Node *actual, const char *expected_yaml) {
    AUTO_ARENA Arena arena = {};
    assert_non_null(actual);
    assert_string_equal(json_text(&arena, actual, JSON_SORTED),
                        json_text(&arena, tree_of(&arena, expected_yaml), JSON_SORTED));
}
