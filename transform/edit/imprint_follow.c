#include "transform/edit/imprint_follow.h"

#include <string.h>

#include "transform/base/text.h"
#include "transform/tree/scalar.h"

typedef struct {
    Arena *arena;
    ObjectImprint *object;
    ImprintEvent event;
} Follower;

void imprint_add(Arena *arena, Imprint *parent, const Node *node) {
    Imprint *imprint = ARENA_NEW(arena, Imprint);
    imprint->node = node;
    vector_push(arena, &parent->children, imprint);
}

static int compare_keys(const void *left, const void *right) {
    return strcmp(((const Imprint *)left)->node->key, ((const Imprint *)right)->node->key);
}

void imprint_sort_from(Imprint *map, size_t first) {
    const Vector *fields = &map->children;
    if (fields->count > first)
        vector_sort(&(Vector){.items = fields->items + first, .count = fields->count - first},
                    compare_keys);
}

static bool has_marks(const Markup *source) {
    return source && source->node->origin.line > 0;
}

static Marks marks_of(const Follower *follower, const Markup *source) {
    if (!has_marks(source))
        return (Marks){};
    if (source->alias || source->tag)
        follower->object->obstacle = "a YAML alias or tag";
    const Node *node = source->node;
    return (Marks){node->origin.line, node->origin.column, node->style, source->comments, nullptr};
}

static void index_fields(Map *out_fields, const Markup *source) {
    if (!source || !node_is_map(source->node))
        return;
    VECTOR_EACH (Markup, field, &source->children)
        map_put(nullptr, out_fields, field->node->key, field);
}

static const Markup *item_of(const Markup *source, size_t position) {
    bool has_it = source && node_is_list(source->node) && position < source->children.count;
    return has_it ? source->children.items[position] : nullptr;
}

/* Items seldom move, so the search starts at `cursor`, which it advances. */
static Imprint *find_item(const Vector *imprints, const Node *item, size_t *cursor) {
    for (size_t tried = 0; tried < imprints->count; tried++) {
        Imprint *imprint = imprints->items[(*cursor)++ % imprints->count];
        if (imprint->node == item)
            return imprint;
    }
    return nullptr;
}

static void follow_items(Arena *arena, Imprint *list) {
    AUTO_VECTOR Vector kept = {};
    VECTOR_EACH (Imprint, item, &list->children)
        if (item->node->parent == list->node)
            vector_push(nullptr, &kept, item);
    list->children.count = 0;
    size_t cursor = 0;
    NODE_EACH (item, list->node) {
        Imprint *known = find_item(&kept, item, &cursor);
        if (known)
            vector_push(arena, &list->children, known);
        else
            imprint_add(arena, list, item);
    }
}

static void follow_fields(const Follower *follower, Imprint *map) {
    AUTO_MAP Map known = {};
    map->settled = 0;
    VECTOR_EACH (Imprint, field, &map->children) {
        const Node *node = field->node;
        if (node->parent == map->node)
            map_put(nullptr, &known, node->key, node);
        if (node->parent == map->node || node->parent == follower->object->internal)
            map->children.items[map->settled++] = field;
    }
    map->children.count = map->settled;
    NODE_EACH (field, map->node)
        if (!map_get(&known, field->key))
            imprint_add(follower->arena, map, field);
}

/* kustomize tries the field specs of one kind in the order that an unstable sort left them. */
static bool has_unknown_order(const Imprint *map) {
    size_t new_maps = 0;
    VECTOR_EACH (Imprint, field, &map->children)
        new_maps += !field->seen && node_is_map(field->node) &&
                    !TEXT_IS_ONE_OF(field->node->key, "labels", "annotations");
    return new_maps > 1;
}

/* The source gives the order, which a JSON patch changes without moving our fields. */
static void read_fields(const Follower *follower, Imprint *map, const Node *source) {
    NODE_EACH (read, source) {
        const Node *field = node_find(map->node, read->key);
        if (field && node_find(source, read->key) == read)
            imprint_add(follower->arena, map, field);
        else if (field || !text_equal(source->key, "annotations"))
            follower->object->obstacle = "a repeated key, a merge key or encryption";
    }
}

/* Each write makes new text, or records a writer. */
static bool was_written(const Imprint *imprint) {
    const Node *node = imprint->node;
    if (!imprint->seen)
        return true;
    return node_is_scalar(node) ? node->text != imprint->seen->text
                                : node->origin.earlier != imprint->seen->origin.earlier;
}

/* A merge makes anew each null that it passes, and it enters only the lists that it makes anew. */
static bool is_remade(const Follower *follower, const Node *node) {
    if (follower->event != IMPRINT_MERGE || node->kind != NODE_NULL)
        return node->style & STYLE_UNTYPED;
    for (; node; node = node->parent)
        if (node_is_list(node) && !(node->style & STYLE_UNTYPED))
            return false;
    return true;
}

static void follow_value(const Follower *follower, Imprint *imprint, const Markup *source) {
    const Node *node = imprint->node;
    const Node *seen = imprint->seen;
    ImprintEvent event = follower->event;
    bool needs_source = event == IMPRINT_READ || event == IMPRINT_MERGE;
    if (is_remade(follower, node)) {
        imprint->value = (Marks){};
    } else if (!needs_source && seen && seen->kind == NODE_NULL && !node_is_scalar(node)) {
        imprint->value.null_text = seen->text;
    } else if (was_written(imprint) && event != IMPRINT_COPY) {
        if (needs_source && !source)
            follower->object->obstacle = "a List, an alias or a patch of a merged list";
        imprint->value = marks_of(follower, source);
        imprint->had_children = source && source->children.count > 0;
    }
    imprint->had_children |= node_count(node) > 0;
    if (!seen)
        imprint->seen = ARENA_NEW(follower->arena, Node);
    *imprint->seen = *node;
}

static void follow(const Follower *follower, Imprint *imprint, const Markup *source);

static void follow_children(const Follower *follower, const Imprint *parent, const Markup *source,
                            bool is_from_source) {
    AUTO_MAP Map fields = {};
    index_fields(&fields, source);
    for (size_t i = 0; i < parent->children.count; i++) {
        Imprint *child = parent->children.items[i];
        if (child->node->parent != parent->node)
            continue;
        const Markup *own =
            node_is_map(parent->node) ? map_get(&fields, child->node->key) : item_of(source, i);
        if (!child->seen && has_marks(own)) {
            Marks marks = marks_of(follower, own->key);
            child->key = is_from_source ? marks : (Marks){.style = marks.style};
        }
        follow(follower, child, own);
    }
}

static void follow(const Follower *follower, Imprint *imprint, const Markup *source) {
    const Node *node = imprint->node;
    source = node->style & STYLE_UNTYPED ? nullptr : source;
    bool is_from_source = was_written(imprint) && has_marks(source);
    follow_value(follower, imprint, source);
    if (follower->event == IMPRINT_READ && node_is_map(node) && source)
        read_fields(follower, imprint, source->node);
    if (node_is_list(node))
        follow_items(follower->arena, imprint);
    else
        follow_fields(follower, imprint);
    if (follower->event == IMPRINT_SET && !source && node_is_map(node) &&
        has_unknown_order(imprint))
        follower->object->obstacle = "a step that adds two maps side by side";
    if (follower->event == IMPRINT_MERGE && node_is_map(node) && !is_from_source)
        imprint_sort_from(imprint, imprint->settled);
    follow_children(follower, imprint, source, is_from_source);
}

void imprint_follow(Arena *arena, ObjectImprint *object, ImprintEvent event, const Markup *source) {
    follow(&(Follower){arena, object, event}, &object->root, source);
}
