/* Substitutes in any YAML document, with variables from the document's own first map. */
#include "transform/flux/post_build.h"
#include "transform/tree/yaml.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    AUTO_ARENA Arena arena = {};
    Node *object = nullptr;
    AUTO_ERROR Error *error =
        yaml_parse_one(&arena, "input", (const char *)bytes, length, 0, &object);
    if (error || !node_is_map(object))
        return 0;
    Node *variables = node_new(&arena, NODE_MAP, nullptr);
    node_put_string(&arena, variables, "V", "a.b: [c]");
    if (node_is_map(node_at(object, 0)))
        variables_merge(&arena, variables, node_at(object, 0));
    Substitution substitution = {.variables = variables, .lenient = length % 2};
    error = post_build_substitute(&arena, object, &substitution);
    return 0;
}
