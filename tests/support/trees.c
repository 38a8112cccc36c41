#include "tests/support/trees.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <string.h>

#include "transform/base/text.h"
#include "transform/tree/json.h"
#include "transform/tree/yaml.h"

Node *tree_from_yaml(Arena *arena, const char *yaml) {
    Node *root = NULL;
    assert_error_has(yaml, yaml_parse_one(arena, "test.yaml", yaml, strlen(yaml), 0, &root), NULL);
    return root;
}

void assert_tree_is(const char *name, const Node *actual, const char *expected_yaml) {
    AUTO_ARENA Arena arena = {0};
    const Node *expected = tree_from_yaml(&arena, expected_yaml);
    if (!node_equal(actual, expected))
        fail_msg("%s: got %s, not %s", name, actual ? json_text(&arena, actual, 0) : "nothing",
                 json_text(&arena, expected, 0));
}

void assert_error_has(const char *name, Error *error, const char *expected) {
    if (expected ? !error || !text_contains(error->message, expected) : error != NULL)
        fail_msg("%s: got \"%s\", not \"%s\"", name, error ? error->message : "success",
                 expected ? expected : "success");
    error_free(error);
}
