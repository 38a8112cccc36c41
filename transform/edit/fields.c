#include "transform/edit/fields.h"

#include <string.h>

#include "transform/base/text.h"
#include "transform/edit/bookkeeping.h"
#include "transform/edit/value.h"
#include "transform/tree/yaml.h"

enum {
    NAME_SIZE = 512
};

typedef struct {
    const FieldSpec *spec;
    const FieldEdit *edit;
} Walk;

typedef struct {
    char name[NAME_SIZE];
    bool is_list;     /* Spelt with "[]": it is never made. */
    const char *rest; /* nullptr at the end of the path. */
} Segment;

static bool read_segment(const char *path, Segment *segment) {
    size_t length = 0;
    for (; *path && *path != '/' && length + 1 < NAME_SIZE; path++) {
        path += path[0] == '\\' && path[1] == '/';
        segment->name[length++] = *path;
    }
    segment->is_list = length >= 2 && memcmp(segment->name + length - 2, "[]", 2) == 0;
    segment->name[segment->is_list ? length - 2 : length] = '\0';
    segment->rest = *path ? path + 1 : nullptr;
    const char *name = segment->name;
    bool names_item =
        *name <= '[' && (!name[strspn(name, "-0123456789")] || text_equal(name, "*") ||
                         (*name == '[' && text_ends_with(name, "]")));
    return !names_item && length + 1 < NAME_SIZE;
}

/* What a field that is absent or null becomes. */
static NodeKind kind_to_make(const Walk *walk, const Segment *segment) {
    if (segment->is_list)
        return NODE_LIST;
    if (!walk->spec->create || walk->edit->creates == NODE_NULL)
        return NODE_NULL;
    return segment->rest ? NODE_MAP : walk->edit->creates;
}

static void make_field(const FieldEdit *edit, Node *field, NodeKind kind) {
    Arena *arena = edit->render->arena;
    const Origin *writer = &edit->cause->origin;
    if (kind == NODE_STRING)
        node_set_string(arena, field, "", writer);
    else
        node_assign(arena, field, node_new(arena, kind, nullptr), writer);
}

static Error *visit(const Walk *walk, Node *node, const char *path, int depth);

static Error *visit_map(const Walk *walk, Node *map, const char *path, int depth) {
    Segment segment;
    if (!read_segment(path, &segment) || depth > YAML_DEPTH_LIMIT)
        return error_at(&walk->spec->origin, "the field path %s must be made of map keys",
                        walk->spec->path);
    const FieldEdit *edit = walk->edit;
    NodeKind kind = kind_to_make(walk, &segment);
    Node *field = node_find(map, segment.name);
    if (!field && (kind == NODE_NULL || kind == NODE_LIST))
        return nullptr;
    if (!field)
        field = value_field(edit->render->arena, map, segment.name, &edit->cause->origin);
    if (field->kind == NODE_NULL && kind != NODE_NULL)
        make_field(edit, field, kind);
    return segment.rest ? visit(walk, field, segment.rest, depth + 1) : edit->edit(edit, field);
}

static Error *visit(const Walk *walk, Node *node, const char *path, int depth) {
    if (node->kind == NODE_MAP)
        return visit_map(walk, node, path, depth);
    if (node->kind != NODE_LIST && node->kind != NODE_NULL)
        return value_expected(node, "a map or a list");
    NODE_EACH (item, node)
        TRY(visit(walk, item, path, depth + 1));
    return nullptr;
}

Error *fields_walk(const Resource *resource, const FieldSpec *spec, const FieldEdit *edit) {
    if (text_starts_with(spec->path, "metadata/annotations"))
        bookkeeping_make_room(edit->render, resource, &edit->cause->origin);
    Error *error = visit(&(Walk){spec, edit}, resource->root, spec->path + (*spec->path == '/'), 0);
    if (!error)
        return nullptr;
    return error_hint(error, "Found while %s was following %s in %s.", edit->cause->origin.step,
                      spec->path, resource_describe(edit->render, resource));
}

Error *fields_edit(const Resource *resource, const Vector *specs, const FieldEdit *edit) {
    VECTOR_EACH (FieldSpec, spec, specs)
        if (gvk_selected_by(&resource->id.gvk, &spec->gvk))
            TRY(fields_walk(resource, spec, edit));
    return nullptr;
}
