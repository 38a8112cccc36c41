#include "transform/edit/imprint.h"

#include <string.h>

#include "transform/base/text.h"
#include "transform/edit/bookkeeping.h"
#include "transform/edit/imprint_follow.h"
#include "transform/edit/patch.h"
#include "transform/edit/value.h"
#include "transform/tree/yaml.h"

static char *address_key(Arena *arena, const Node *node) {
    return arena_format(arena, "%p", (const void *)node);
}

/* As kustomize hands it to its parser: with no carriage returns or byte-order mark. */
void imprint_keep_text(Render *render, const Node *document, const char *text, size_t length) {
    if (!render->keeps_imprints)
        return;
    char *kept = arena_copy(render->arena, text, length);
    char *end = kept;
    for (const char *at = kept; *at; at++)
        if (!text_starts_with(at, "\r\n"))
            *end++ = *at;
    *end = '\0';
    kept += text_starts_with(kept, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    map_put(render->arena, &render->texts, address_key(render->arena, document), kept);
}

/* nullptr if there is no text, or it does not parse. */
static const Markup *read_markup(Arena *arena, const char *text) {
    MarkupDocument document = {};
    AUTO_ERROR Error *error =
        text ? markup_read(arena, nullptr, text, strlen(text), &document) : nullptr;
    return error ? nullptr : document.root;
}

static const Markup *markup_of(Render *render, const Node *document) {
    return read_markup(render->arena,
                       map_get(&render->texts, address_key(render->arena, document)));
}

static Imprint *field_of(const Imprint *map, const char *key) {
    if (!map)
        return nullptr;
    VECTOR_EACH (Imprint, field, &map->children)
        if (text_equal(field->node->key, key))
            return field;
    return nullptr;
}

static Imprint *metadata_of(const Resource *resource) {
    return field_of(&resource->imprint->root, "metadata");
}

static bool is_list_of_values(const char *annotation) {
    return text_contains(annotation, "/previous") || text_ends_with(annotation, "/prefixes") ||
           text_ends_with(annotation, "/suffixes");
}

/* kustomize appends each new piece of bookkeeping to the annotations. */
static void follow_bookkeeping(Arena *arena, const Resource *resource) {
    AUTO_ARENA Arena scratch = {};
    const Node *pairs = bookkeeping_as_annotations(&scratch, resource);
    Imprint *annotations = field_of(metadata_of(resource), "annotations");
    Node *internal = resource->imprint->internal;
    NODE_EACH (pair, annotations ? pairs : nullptr) {
        Imprint *known = field_of(annotations, pair->key);
        Node *own = node_find(internal, pair->key);
        if (own && !text_equal(own->text, pair->text))
            node_set_string(arena, own, pair->text, nullptr);
        if (known)
            continue;
        own = node_put_string(arena, internal, pair->key, pair->text);
        if (is_list_of_values(pair->key))
            own->style = STYLE_QUOTED | STYLE_SOFT;
        imprint_add(arena, annotations, own);
    }
}

static void follow(Render *render, Resource *resource, ImprintEvent event, const Markup *source) {
    Arena *arena = render->arena;
    bookkeeping_make_room(render, resource, &resource->root->origin);
    imprint_follow(arena, resource->imprint, event, source);
    follow_bookkeeping(arena, resource);
}

static void move_to_end(Arena *arena, Imprint *map, const char *key) {
    Imprint *field = field_of(map, key);
    if (field && vector_remove(&map->children, field))
        vector_push(arena, &map->children, field);
}

/* At times kustomize removes a map of strings, and makes it anew in order. */
static void remake(Arena *arena, Imprint *parent, const char *key) {
    Imprint *map = field_of(parent, key);
    if (!map)
        return;
    move_to_end(arena, parent, key);
    map->key = map->value = (Marks){};
    VECTOR_EACH (Imprint, pair, &map->children)
        pair->key = pair->value = (Marks){};
    imprint_sort_from(map, 0);
}

void imprint_annotations_remade(Render *render, Resource *resource) {
    if (!resource->imprint)
        return;
    follow(render, resource, IMPRINT_SET, nullptr);
    remake(render->arena, metadata_of(resource), "annotations");
    value_stringify_map(render->arena, resource->imprint->internal);
}

static bool start(Render *render, Resource *resource) {
    if (!render->keeps_imprints || !resource->needs_hash)
        return false;
    resource->imprint = ARENA_NEW(render->arena, ObjectImprint);
    resource->imprint->root.node = resource->root;
    resource->imprint->internal = node_new(render->arena, NODE_MAP, nullptr);
    return true;
}

void imprint_loaded(Render *render, Resource *resource) {
    if (start(render, resource))
        follow(render, resource, IMPRINT_READ, markup_of(render, resource->root));
}

static const char *first_key(const Imprint *root, const char *map_key) {
    const Imprint *map = field_of(root, map_key);
    const Imprint *first = map && map->children.count > 0 ? map->children.items[0] : nullptr;
    return first ? first->node->key : "";
}

/* kustomize starts from two lines of text, and adds the rest in a fixed order. */
void imprint_generated(Render *render, Resource *resource) {
    if (!start(render, resource))
        return;
    const char *text = ARENA_JOIN(render->arena, "\napiVersion: v1\nkind: ", resource->id.gvk.kind);
    follow(render, resource, IMPRINT_SET, read_markup(render->arena, text));
    Imprint *root = &resource->imprint->root;
    remake(render->arena, root, "data");
    remake(render->arena, root, "binaryData");
    if (strcmp(first_key(root, "data"), first_key(root, "binaryData")) > 0)
        move_to_end(render->arena, root, "data");
    move_to_end(render->arena, root, "immutable");
    remake(render->arena, metadata_of(resource), "labels");
    imprint_annotations_remade(render, resource);
}

void imprint_edited(Render *render, Resource *resource) {
    if (resource->imprint)
        follow(render, resource, IMPRINT_SET, nullptr);
}

void imprint_copied_to(Render *render, Resource *resource) {
    if (resource->imprint)
        follow(render, resource, IMPRINT_COPY, nullptr);
}

static void erase_lines(Node *node) {
    if (node)
        node_set_origins(node, &(Origin){});
}

void imprint_merged(Render *render, Resource *resource, const Node *patch, unsigned patch_flags) {
    if (!resource->imprint)
        return;
    const Markup *source = markup_of(render, patch);
    const Node *metadata = source ? node_find(source->node, "metadata") : nullptr;
    /* kustomize makes these maps of a patch anew. */
    if (patch_flags & PATCH_STRING_METADATA)
        erase_lines(node_find(metadata, "labels"));
    if (patch_flags)
        erase_lines(node_find(metadata, "annotations"));
    follow(render, resource, IMPRINT_MERGE, source);
    Imprint *annotations = field_of(metadata_of(resource), "annotations");
    if (annotations)
        imprint_sort_from(annotations, annotations->settled);
}

/* kustomize prints the patched object, with its bookkeeping, and reads that again. */
void imprint_json_patched(Render *render, Resource *resource) {
    if (!resource->imprint)
        return;
    Arena *arena = render->arena;
    const Node *internal = resource->imprint->internal;
    Node *whole = node_clone(arena, resource->root);
    Node *annotations = NODE_GET(whole, "metadata", "annotations");
    NODE_EACH (pair, node_is_map(annotations) ? internal : nullptr)
        node_put(arena, annotations, pair->key, node_clone(arena, pair));
    AUTO_BUFFER Buffer printed = {};
    yaml_write(&printed, whole, YAML_NO_FOLDING);
    resource->imprint->root = (Imprint){.node = resource->root};
    resource->imprint->internal = node_new(arena, NODE_MAP, nullptr);
    imprint_follow(arena, resource->imprint, IMPRINT_READ, read_markup(arena, printed.data));
    imprint_annotations_remade(render, resource);
}

void imprint_obstruct(Resource *resource, const char *obstacle) {
    if (resource->imprint)
        resource->imprint->obstacle = obstacle;
}
