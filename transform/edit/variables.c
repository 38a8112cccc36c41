/* variables.c: kustomize's deprecated `vars`. */
#include <string.h>

#include "transform/base/text.h"
#include "transform/edit/transformers.h"
#include "transform/edit/value.h"
#include "transform/tree/path.h"

typedef struct {
    Node *value; /* A copy, taken before any expansion. */
    bool used;
} Binding;

static ResourceId read_object_reference(Render *render, const Node *reference) {
    Gvk gvk = *NODE_TEXT(reference, "apiVersion") ? gvk_of_object(render->arena, reference)
                                                  : gvk_of_pattern(reference);
    return resource_id(render, gvk, NODE_TEXT(reference, "namespace"),
                       NODE_TEXT(reference, "name"));
}

static bool was_ever(const Resource *resource, const ResourceId *wanted) {
    for (const ResourceId *id = &resource->id; id; id = id->earlier)
        if (text_equal(id->name, wanted->name) && gvk_equal(&id->gvk, &wanted->gvk) &&
            (!*wanted->namespace || text_equal(id->scope, wanted->scope)))
            return true;
    return false;
}

Error *variable_bind(ResourceSet *set, const Node *entry, Variable *out_variable) {
    ResourceId wanted = read_object_reference(set->render, node_find(entry, "objref"));
    AUTO_VECTOR Vector candidates = {};
    resource_set_candidates(set, (ResourceClue){.name = wanted.name}, &candidates);
    *out_variable = (Variable){.entry = entry};
    VECTOR_EACH (Resource, resource, &candidates) {
        if (!was_ever(resource, &wanted))
            continue;
        if (out_variable->resource) {
            Error *error =
                error_at(&entry->origin, "the var %s is ambiguous", NODE_TEXT(entry, "name"));
            error = resource_hint(set->render, "It may mean", out_variable->resource, error);
            return resource_hint(set->render, "or", resource, error);
        }
        out_variable->resource = resource;
    }
    return nullptr;
}

static Error *read_value(ResourceSet *set, const Variable *variable, Node **out_value) {
    Render *render = set->render;
    const Node *entry = variable->entry;
    const char *name = NODE_TEXT(entry, "name");
    if (!variable->resource || variable->resource->removed) {
        ResourceId wanted = read_object_reference(render, node_find(entry, "objref"));
        return resource_set_hint(set, &wanted,
                                 error_at(&entry->origin,
                                          "the var %s reads %s, which no resource defines", name,
                                          resource_id_describe(render, &wanted)));
    }
    const char *path_text = NODE_TEXT(entry, "fieldref", "fieldPath");
    Path path;
    TRY(error_locate(path_parse(render->arena, *path_text ? path_text : "metadata.name", 0, &path),
                     &entry->origin));
    const Node *field = path_find_first(variable->resource->root, &path);
    if (!field)
        return error_at(&entry->origin, "the var %s reads %s, which %s lacks", name, path.text,
                        resource_describe(render, variable->resource));
    Node *value = node_clone(render->arena, field);
    value->origin = entry->origin;
    if (resource_field_is_secret(variable->resource, field))
        node_mark_secret(value);
    char number[SCALAR_TEXT_SIZE];
    if (value->kind == NODE_FLOAT && scalar_number_to_json(value->text, number) != NODE_NULL)
        node_set_scalar(render->arena, value, NODE_FLOAT, number, strlen(number), nullptr);
    *out_value = value;
    return nullptr;
}

/* The value of the "$(NAME)" at `text`, if it is a known scalar. */
static const Node *look_up(const Map *bindings, const char *text, size_t length) {
    AUTO_BUFFER Buffer name = {};
    buffer_append(&name, text + strlen("$("), length - strlen("$()"));
    Binding *binding = map_get(bindings, buffer_text(&name));
    if (!binding)
        return nullptr;
    binding->used = true;
    return node_is_scalar(binding->value) ? binding->value : nullptr;
}

static void expand(const FieldEdit *edit, Node *field) {
    if (!value_is_string(field))
        return;
    field->style &= STYLE_OF_KEY;
    if (!strchr(field->text, '$'))
        return;
    AUTO_BUFFER Buffer out = {};
    const Node *cause = edit->cause;
    NodeKind kind = NODE_STRING;
    for (const char *at = field->text; *at;) {
        const char *closer = text_starts_with(at, "$(") ? strchr(at, ')') : nullptr;
        size_t length = closer ? (size_t)(closer + 1 - at) : 1;
        const Node *value = closer ? look_up(edit->context, at, length) : nullptr;
        buffer_append(&out, value ? value->text : at, value ? value->length : length);
        if (value) {
            cause = value;
            field->flags |= value->flags & NODE_SECRET;
            kind = length == field->length && value->kind != NODE_NULL ? value->kind : kind;
        }
        at += text_starts_with(at, "$$") ? 2 : length;
    }
    if (!text_equal(buffer_text(&out), field->text))
        value_set(edit->render->arena, field, kind, buffer_text(&out), cause);
}

static Error *expand_field(const FieldEdit *edit, Node *field) {
    expand(edit, field);
    NODE_EACH (child, field) {
        if (field->kind == NODE_LIST && !value_is_string(child))
            return value_expected(child, "a string");
        expand(edit, child);
    }
    return nullptr;
}

Error *transform_variables(ResourceSet *set, const Vector *variables, const Vector *specs) {
    if (variables->count == 0)
        return nullptr;
    Render *render = set->render;
    Map bindings = {};
    VECTOR_EACH (Variable, variable, variables) {
        const char *name = NODE_TEXT(variable->entry, "name");
        const Binding *other = map_get(&bindings, name);
        if (other)
            return error_at(&variable->entry->origin,
                            "the var %s is defined twice; the other is at %s", name,
                            render_place(render, &other->value->origin));
        Binding *binding = ARENA_NEW(render->arena, Binding);
        TRY(read_value(set, variable, &binding->value));
        map_put(render->arena, &bindings, name, binding);
    }
    const Variable *first = variables->items[0];
    FieldEdit edit = {
        .edit = expand_field, .cause = first->entry, .render = render, .context = &bindings};
    VECTOR_EACH (Resource, resource, resource_set_all(set)) {
        TRY(fields_edit(resource, specs, &edit));
        resource_set_edited(set, resource);
    }
    VECTOR_EACH (Variable, variable, variables) {
        const char *name = NODE_TEXT(variable->entry, "name");
        if (!((const Binding *)map_get(&bindings, name))->used)
            render_warn(render, &variable->entry->origin, "the var %s is never used", name);
    }
    return nullptr;
}
