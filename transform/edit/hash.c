/* hash.c: the name suffixes of generated objects. */
#include <string.h>

#include "transform/base/digest.h"
#include "transform/base/text.h"
#include "transform/edit/bookkeeping.h"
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
    if (!is_secret && !text_equal(kind, "ConfigMap")) {
        Node *whole = node_clone(arena, resource->root);
        bookkeeping_write(arena, resource, node_find(whole, "metadata"), &whole->origin);
        return whole;
    }
    Node *content = node_new(arena, NODE_MAP, NULL);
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

static Error *compute_suffix(const Resource *resource, char suffix[SUFFIX_LENGTH + 1]) {
    AUTO_ARENA Arena arena = {0};
    Node *content = hashed_content(&arena, resource);
    TRY(yaml_resolve(&arena, content, RESOLVE_AS_JSON));
    AUTO_BUFFER Buffer json = {0};
    json_write(&json, content, JSON_SORTED | JSON_ESCAPE_HTML);
    Sha256 digest = digest_sha256(json.data, json.length);
    for (size_t i = 0; i < SUFFIX_LENGTH; i++)
        suffix[i] = suffix_digits[(digest.bytes[i / 2] >> (i % 2 ? 0 : 4)) & 0xF];
    suffix[SUFFIX_LENGTH] = '\0';
    return NULL;
}

Error *transform_hashes(ResourceSet *set) {
    Arena *arena = set->render->arena;
    VECTOR_EACH (Resource, resource, resource_set_all(set)) {
        Node *name = NODE_GET(resource->root, "metadata", "name");
        if (!resource->needs_hash || !name)
            continue;
        char suffix[SUFFIX_LENGTH + 1];
        TRY(compute_suffix(resource, suffix));
        resource_remember_id(set->render, resource);
        value_set_untyped(arena, name, ARENA_JOIN(arena, resource->id.name, "-", suffix),
                          resource->generator ? resource->generator : name);
        resource_set_edited(set, resource);
    }
    return NULL;
}
