/* The first document is an object, and each further one a patch of either kind for it. */
#include "tests/fuzz/trees.h"
#include "transform/edit/patch.h"
#include "transform/tree/yaml.h"

static Error *apply(ResourceSet *set, Resource *resource, Node *patch, unsigned flags) {
    if (node_is_map(patch))
        return patch_merge(set, resource, patch, flags);
    TRY(yaml_resolve(set->render->arena, patch, RESOLVE_ONLY));
    return node_is_list(patch) ? patch_json(set, resource, patch) : nullptr;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    AUTO_ARENA Arena arena = {};
    Vector documents = {};
    if (!succeeded(
            yaml_parse(&arena, "input", (const char *)data, size, YAML_AS_WRITTEN, &documents)) ||
        documents.count == 0 || !node_is_map(documents.items[0]))
        return 0;
    ResourceSet set = {.render = &(Render){.arena = &arena}};
    Resource *resource = resource_new(set.render, documents.items[0]);
    REQUIRE(succeeded(resource_set_add(&set, resource)));
    for (size_t i = 1; i < documents.count && !resource->removed; i++) {
        unsigned flags = size % (2 * (size_t)PATCH_NULL_REMOVES);
        if (!succeeded(apply(&set, resource, documents.items[i], flags)))
            return 0;
        require_sound_links(resource->root);
    }
    if (succeeded(yaml_resolve(&arena, resource->root, RESOLVE_AS_OUTPUT)))
        require_valid_json(&arena, resource->root);
    return 0;
}
