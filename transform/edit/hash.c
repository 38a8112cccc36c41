/* hash.c: the name suffixes of generated objects. */
#include <string.h>

#include "transform/base/digest.h"
#include "transform/base/text.h"
#include "transform/edit/bookkeeping.h"
#include "transform/edit/imprint.h"
#include "transform/edit/transformers.h"
#include "transform/edit/value.h"
#include "transform/tree/json.h"
#include "transform/tree/yaml.h"

enum {
    SUFFIX_LENGTH = 10
};

/* Hexadecimal, less the vowels and the digits that could stand for them. */
static const char suffix_digits[] = "gh2k456789mbcdtf";

static void copy_field(Arena *arena, Node *content, const Node *object, const char *key) {
    const Node *field = node_find(object, key);
    if (node_is_map(field))
        node_put(arena, content, key, node_clone(arena, field));
    else
        node_put_string(arena, content, key, value_text(field));
}

/* What the hash covers. The name is always empty. */
static Node *hashed_content(Arena *arena, const Resource *resource) {
    const char *kind = resource->id.gvk.kind;
    bool is_secret = text_equal(kind, "Secret");
    Node *content = node_new(arena, NODE_MAP, nullptr);
    node_put_string(arena, content, "kind", kind);
    node_put_string(arena, content, "name", "");
    copy_field(arena, content, resource->root, "data");
    if (is_secret)
        copy_field(arena, content, resource->root, "type");
    const char *other_data = is_secret ? "stringData" : "binaryData";
    if (node_is_map(node_find(resource->root, other_data)))
        copy_field(arena, content, resource->root, other_data);
    return content;
}

static Error *write_data_object(Buffer *out, const Resource *resource) {
    AUTO_ARENA Arena arena = {};
    Node *content = hashed_content(&arena, resource);
    TRY(yaml_resolve(&arena, content, RESOLVE_AS_JSON));
    json_write(out, content, JSON_SORTED | JSON_ESCAPE_HTML);
    return nullptr;
}

static Error *write_other_object(Render *render, Buffer *out, Resource *resource) {
    render->needs_imprints = true;
    imprint_edited(render, resource);
    Error *error =
        error_wrap(imprint_write(out, resource), "cannot give %s the suffix that kustomize would",
                   resource_describe(render, resource));
    return error_hint(error_locate(error, &resource->root->origin),
                      "For this kind, kustomize hashes the layout of the YAML. To keep the name, "
                      "write its present suffix into it and turn the hash off.");
}

static Error *compute_suffix(Render *render, Resource *resource, char suffix[SUFFIX_LENGTH + 1]) {
    AUTO_BUFFER Buffer json = {};
    TRY(TEXT_IS_ONE_OF(resource->id.gvk.kind, "ConfigMap", "Secret")
            ? write_data_object(&json, resource)
            : write_other_object(render, &json, resource));
    Sha256 digest = digest_sha256(json.data, json.length);
    for (size_t i = 0; i < SUFFIX_LENGTH; i++)
        suffix[i] = suffix_digits[(digest.bytes[i / 2] >> (i % 2 ? 0 : 4)) & 0xF];
    suffix[SUFFIX_LENGTH] = '\0';
    return nullptr;
}

Error *transform_hashes(ResourceSet *set) {
    Arena *arena = set->render->arena;
    VECTOR_EACH (Resource, resource, resource_set_all(set)) {
        Node *name = NODE_GET(resource->root, "metadata", "name");
        if (!bookkeeping_needs_hash(resource) || !name)
            continue;
        char suffix[SUFFIX_LENGTH + 1];
        TRY(compute_suffix(set->render, resource, suffix));
        resource_remember_id(set->render, resource);
        value_set_untyped(arena, name, ARENA_JOIN(arena, resource->id.name, "-", suffix),
                          resource->generator ? resource->generator : name);
        resource_set_edited(set, resource);
    }
    return nullptr;
}
