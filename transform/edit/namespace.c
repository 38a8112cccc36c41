/* namespace.c: moves objects into a namespace. */
#include "transform/base/text.h"
#include "transform/edit/transformers.h"
#include "transform/edit/value.h"

static const FieldSpec own_namespace = {.path = "metadata/namespace", .create = true};

static Error *set_namespace(const FieldEdit *edit, Node *field) {
    const NamespaceChange *change = edit->context;
    if (!node_is_scalar(field))
        return value_expected(field, "a string");
    if (!change->unset_only || text_is_empty(node_text(field)))
        value_set(edit->render->arena, field, NODE_STRING, edit->cause->text, edit->cause);
    return nullptr;
}

static bool is_role_binding(const char *kind) {
    return TEXT_IS_ONE_OF(kind, "RoleBinding", "ClusterRoleBinding");
}

static Error *move_subjects(const Resource *binding, const FieldEdit *edit) {
    const NamespaceChange *change = edit->context;
    const Node *subjects = node_find(binding->root, "subjects");
    if (change->subjects == SUBJECTS_NONE || node_is_nothing(subjects))
        return nullptr;
    if (!node_is_list(subjects))
        return value_expected(subjects, "a list");
    NODE_EACH (subject, subjects) {
        if (!node_is_map(subject) && !node_is_nothing(subject))
            return value_expected(subject, "a map");
        bool moves = change->subjects == SUBJECTS_NAMED_DEFAULT
                         ? text_equal(NODE_TEXT(subject, "name"), "default")
                         : text_equal(NODE_TEXT(subject, "kind"), "ServiceAccount");
        if (moves)
            TRY(set_namespace(edit, value_field(edit->render->arena, subject, "namespace",
                                                &edit->cause->origin)));
    }
    return nullptr;
}

/* The object's own namespace and a binding's subjects follow rules, not specs. */
static bool spec_applies(const FieldSpec *spec, const Resource *resource) {
    const Gvk *gvk = &resource->id.gvk;
    if (!gvk_selected_by(gvk, &spec->gvk) || text_equal(spec->path, own_namespace.path))
        return false;
    if (text_equal(spec->path, "metadata/name"))
        return !*gvk->group && text_equal(gvk->version, "v1");
    return !is_role_binding(spec->gvk.kind) || !text_equal(spec->path, "subjects/namespace");
}

Error *namespace_apply(Render *render, const Resource *resource, const NamespaceChange *change) {
    FieldEdit edit = {.edit = set_namespace,
                      .creates = NODE_STRING,
                      .cause = change->namespace,
                      .render = render,
                      .context = (void *)change};
    if (!resource_id_is_cluster_scoped(&resource->id))
        TRY(fields_walk(resource, &own_namespace, &edit));
    if (is_role_binding(resource->id.gvk.kind))
        TRY(move_subjects(resource, &edit));
    VECTOR_EACH (FieldSpec, spec, change->specs)
        if (spec_applies(spec, resource))
            TRY(fields_walk(resource, spec, &edit));
    return nullptr;
}

static Error *move(ResourceSet *set, Resource *resource, const NamespaceChange *change) {
    Render *render = set->render;
    const Origin *origin = &change->namespace->origin;
    resource_remember_id(render, resource);
    TRY(namespace_apply(render, resource, change));
    resource_set_edited(set, resource);
    const char *old_name = resource->id.earlier->name;
    if (text_equal(resource->id.gvk.kind, "Namespace") &&
        !text_equal(old_name, resource->id.name) &&
        !node_holds_secret(NODE_GET(resource->root, "metadata", "name")))
        render_warn(render, origin, "`namespace` renames the Namespace %s (%s) to %s", old_name,
                    render_place(render, &resource->root->origin), resource->id.name);
    Error *error = resource_set_check_unique(set, resource);
    if (error)
        return error_hint(error, "They became one when %s set their namespace.",
                          render_place(render, origin));
    return nullptr;
}

Error *transform_namespace(ResourceSet *set, const NamespaceChange *change) {
    if (text_is_empty(node_text(change->namespace)))
        return nullptr;
    VECTOR_EACH (Resource, resource, resource_set_all(set))
        if (!resource->from_chart)
            TRY(move(set, resource, change));
    return nullptr;
}
