/* Reads a JSON list of a source, a live target, and then pairs of paths, and maps them. */
#include "transform/edit/mapping.h"
#include "transform/tree/json.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    AUTO_ARENA Arena arena = {};
    Node *input = nullptr;
    AUTO_ERROR Error *error = json_parse(&arena, (const char *)bytes, length, &input);
    if (error || !node_is_list(input) || input->length < 4 || input->length > 10 ||
        !node_is_map(node_at(input, 0)) || !node_is_map(node_at(input, 1)))
        return 0;
    Vector mappings = {};
    for (size_t i = 2; i + 1 < input->length && !error; i += 2) {
        Mapping *mapping = ARENA_NEW(&arena, Mapping);
        error =
            mapping_parse(&arena, node_text(node_at(input, i)), node_text(node_at(input, i + 1)),
                          &(Origin){.file = "input", .step = "mapping"}, mapping);
        vector_push(&arena, &mappings, mapping);
    }
    MappingJob job = {&mappings,
                      node_clone(&arena, node_at(input, 0)),
                      .source_name = "s",
                      .api_version = "v1",
                      .kind = "T",
                      .name = "t",
                      .live_target = node_at(input, 1)};
    Node *body = nullptr;
    if (!error)
        error = mappings_apply(&arena, &job, &body);
    return 0;
}
