/* Any set of files is refused, or gives sound objects in which every leaf has an origin. */
#include "tests/fuzz/trees.h"
#include "tests/support/memory_source.h"
#include "transform/kustomize/build.h"
#include "transform/tree/explain.h"

static void require_origins(const Node *node) {
    REQUIRE(!node_is_scalar(node) ||
            (node->origin.file && node->origin.step && node->origin.line > 0));
    NODE_EACH (child, node)
        require_origins(child);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    AUTO_ARENA Arena arena = {};
    Source *source = memory_source_open((const char *)data, size);
    BuildResult result;
    bool built = succeeded(kustomize_build(&arena, source, "", &(BuildOptions){}, &result));
    source_free(source);
    if (!built)
        return 0;
    AUTO_BUFFER Buffer text = {};
    VECTOR_EACH (Node, object, &result.objects) {
        require_sound_links(object);
        require_origins(object);
        require_valid_json(&arena, object);
        yaml_write_explained(&text, object);
    }
    return 0;
}
