/* json_patch.c: RFC 6902 patches, with the liberties that kustomize takes. */
#include <stdlib.h>
#include <string.h>

#include "transform/base/text.h"
#include "transform/edit/bookkeeping.h"
#include "transform/edit/imprint.h"
#include "transform/edit/patch.h"
#include "transform/edit/value.h"
#include "transform/tree/block_scalar.h"
#include "transform/tree/pointer.h"
#include "transform/tree/yaml.h"

typedef struct {
    Render *render;
    const Resource *resource;
    const Node *operation;
} Step;

/* Where a pointer leads. `node` is nullptr if the parent has nothing there. */
typedef struct {
    const char *pointer;
    Node *parent;
    const char *key;
    Node *node;
} Place;

/* A negative index counts from the end. Returns `count` or more if there is no such item. */
static size_t read_index(const char *key, size_t count) {
    char *end = nullptr;
    long long index = strtoll(key, &end, 10);
    if (!*key || *end)
        return SIZE_MAX;
    return index < 0 ? count + (size_t)index : (size_t)index;
}

static Node *child_of(const Node *parent, const char *key) {
    if (node_is_list(parent))
        return node_at(parent, read_index(key, parent->length));
    return node_find(parent, key);
}

static Error *missing(const Step *step, const char *pointer, size_t length, const Node *parent,
                      const char *key) {
    Error *error = error_at(&step->operation->origin, "cannot %s: the object has no %.*s",
                            NODE_TEXT(step->operation, "op"), (int)length, pointer);
    NearMiss near = {.wanted = key};
    NODE_EACH (field, node_is_map(parent) ? parent : nullptr)
        if (!(field->flags & NODE_SECRET_KEY) && !text_equal(field->key, key))
            near_miss_offer(&near, field->key);
    return near.best ? error_hint(error, "Did you mean \"%s\"?", near.best) : error;
}

static Error *missing_place(const Step *step, const Place *place) {
    return missing(step, place->pointer, strlen(place->pointer), place->parent, place->key);
}

static Error *locate(const Step *step, const char *which, Place *place) {
    *place = (Place){.pointer = NODE_TEXT(step->operation, which),
                     .parent = step->resource->root,
                     .key = "",
                     .node = step->resource->root};
    /* kustomize ignores whatever comes before the first slash. */
    const char *at = strchr(place->pointer, '/');
    if (!at)
        return error_at(&step->operation->origin, "`%s` must be a path that starts with \"/\"",
                        which);
    while (*at) {
        if (!place->node || node_is_scalar(place->node))
            return missing(step, place->pointer,
                           (size_t)(at - place->pointer) + (place->node != nullptr), place->parent,
                           place->key);
        size_t length = strcspn(++at, "/");
        place->parent = place->node;
        place->key = pointer_unescape(step->render->arena, at, length);
        place->node = child_of(place->parent, place->key);
        at += length;
    }
    return nullptr;
}

static Node *copy_of(const Step *step, const Node *value) {
    Arena *arena = step->render->arena;
    return value ? node_clone(arena, value) : node_new(arena, NODE_NULL, &step->operation->origin);
}

static Error *add(const Step *step, Node *value) {
    Place place;
    TRY(locate(step, "path", &place));
    Arena *arena = step->render->arena;
    if (node_is_map(place.parent))
        return render_count_copy(step->render, node_put(arena, place.parent, place.key, value));
    size_t count = node_count(place.parent);
    size_t index = text_equal(place.key, "-") ? count : read_index(place.key, count + 1);
    if (index > count)
        return missing_place(step, &place);
    return render_count_copy(step->render, node_insert(arena, place.parent, index, value));
}

static Error *run_add(const Step *step) {
    return add(step, copy_of(step, node_find(step->operation, "value")));
}

static Error *run_remove(const Step *step) {
    Place place;
    TRY(locate(step, "path", &place));
    if (!place.node)
        return missing_place(step, &place);
    node_remove(place.node);
    return nullptr;
}

static Error *run_replace(const Step *step) {
    const Node *value = node_find(step->operation, "value");
    Place place = {.pointer = "", .node = step->resource->root};
    if (!text_equal(node_text(node_find(step->operation, "path")), "") || !node_is_map(value))
        TRY(locate(step, "path", &place));
    if (!place.node)
        return node_is_map(place.parent) ? run_add(step) : missing_place(step, &place);
    node_assign(step->render->arena, place.node, copy_of(step, value), nullptr);
    return render_count_copy(step->render, place.node);
}

static Error *transfer(const Step *step, bool moves) {
    Place from;
    TRY(locate(step, "from", &from));
    if (!from.node && (moves || node_is_list(from.parent)))
        return missing_place(step, &from);
    Node *value = node_new(step->render->arena, NODE_NULL, nullptr);
    const Origin *writer = &step->operation->origin;
    Node *copy = from.node ? bookkeeping_clone(step->render, step->resource, from.node, writer)
                           : copy_of(step, nullptr);
    node_assign(step->render->arena, value, copy, writer);
    if (from.node && resource_field_is_secret(step->resource, from.node))
        node_mark_secret(value);
    if (moves)
        node_remove(from.node);
    return add(step, value);
}

static Error *run_move(const Step *step) {
    return transfer(step, true);
}

static Error *run_copy(const Step *step) {
    return transfer(step, false);
}

static Error *run_test(const Step *step) {
    Place place;
    TRY(locate(step, "path", &place));
    const Node *value = node_find(step->operation, "value");
    if (!place.node && node_is_list(place.parent))
        return missing_place(step, &place);
    if (node_is_nothing(place.node) ? node_is_nothing(value) : node_equal(place.node, value))
        return nullptr;
    return error_at(&step->operation->origin, "the test fails: %s has another value",
                    place.pointer);
}

static const struct {
    const char *name;
    Error *(*run)(const Step *step);
} verbs[] = {
    {"add", run_add},   {"remove", run_remove}, {"replace", run_replace},
    {"move", run_move}, {"copy", run_copy},     {"test", run_test},
};

static Error *run(const Step *step) {
    for (size_t i = 0; i < ARRAY_LENGTH(verbs); i++)
        if (text_equal(NODE_TEXT(step->operation, "op"), verbs[i].name))
            return verbs[i].run(step);
    return error_at(&step->operation->origin,
                    "`op` must be add, remove, replace, move, copy or test");
}

static uint8_t printed_quoting(const Node *string) {
    /* Line breaks, tabs, and the first bytes of the characters past U+FFFF. */
    static const char escaped[] = "\n\t\xF0\xF1\xF2\xF3\xF4";
    if (block_scalar_applies(string))
        return STYLE_QUOTED | STYLE_BLOCK;
    if (strpbrk(string->text, escaped))
        return STYLE_QUOTED;
    if (scalar_can_be_plain(string->text, string->length))
        return string->style;
    return scalar_needs_quotes(string->text) ? STYLE_QUOTED : STYLE_QUOTED | STYLE_SOFT;
}

/* kustomize prints the object anew. Later steps see the quotes that this gives to strings, and the
 * exponents that it gives to large numbers. */
static void respell(Arena *arena, Node *node) {
    enum {
        SHORT_NUMBER = 6,
        EXACT_DIGITS = 15
    };
    value_unshare(node);
    if (node->kind == NODE_STRING)
        node->style = printed_quoting(node);
    if (node->kind == NODE_FLOAT ||
        (node->kind == NODE_INT && node->length > SHORT_NUMBER && node->length <= EXACT_DIGITS)) {
        char number[SCALAR_TEXT_SIZE];
        scalar_float_to_yaml(node->text, number);
        node_set_scalar(arena, node, NODE_FLOAT, number, strlen(number), nullptr);
    }
    if (!node_is_scalar(node) && node->length == 0)
        node->style = STYLE_FLOW;
    NODE_EACH (child, node)
        respell(arena, child);
}

Error *patch_json(ResourceSet *set, Resource *resource, const Node *operations) {
    Render *render = set->render;
    Node *root = resource->root;
    bookkeeping_make_room(render, resource, &operations->origin);
    imprint_edited(render, resource);
    TRY(yaml_resolve(render->arena, root, RESOLVE_AS_JSON));
    NODE_EACH (operation, operations)
        TRY(resource_hint(render, "The object is", resource,
                          run(&(Step){render, resource, operation})));
    respell(render->arena, root);
    value_stringify_map(render->arena, NODE_GET(root, "metadata", "annotations"));
    imprint_json_patched(render, resource);
    resource_set_edited(set, resource);
    return nullptr;
}
