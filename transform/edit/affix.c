/* affix.c: name prefixes and suffixes. */
#include "transform/base/text.h"
#include "transform/edit/transformers.h"
#include "transform/edit/value.h"

static Error *join(const FieldEdit *edit, Node *field, const char *before, const char *after) {
    if (!node_is_scalar(field))
        return value_expected(field, "a string");
    Arena *arena = edit->render->arena;
    value_set_untyped(arena, field, ARENA_JOIN(arena, before, field->text, after), edit->cause);
    return nullptr;
}

static Error *add_prefix(const FieldEdit *edit, Node *field) {
    return join(edit, field, edit->cause->text, "");
}

static Error *add_suffix(const FieldEdit *edit, Node *field) {
    return join(edit, field, "", edit->cause->text);
}

static bool keeps_its_name(const Gvk *gvk) {
    return TEXT_IS_ONE_OF(gvk->kind, "CustomResourceDefinition", "Namespace") ||
           gvk_selected_by(gvk, &(Gvk){.group = "apiregistration.k8s.io", .kind = "APIService"});
}

static void remember_affix(const FieldEdit *edit, Resource *resource) {
    const Affix **outermost = edit->edit == add_prefix ? &resource->prefixes : &resource->suffixes;
    Affix *affix = ARENA_NEW(edit->render->arena, Affix);
    *affix = (Affix){.text = edit->cause->text, .inner = *outermost};
    *outermost = affix;
    resource_remember_id(edit->render, resource);
}

static Error *rename_all(ResourceSet *set, const Vector *specs, FieldEdit edit) {
    if (text_is_empty(node_text(edit.cause)))
        return nullptr;
    edit.creates = NODE_STRING;
    edit.render = set->render;
    VECTOR_EACH (Resource, resource, resource_set_all(set)) {
        Gvk first = resource_first_id(resource)->gvk;
        if (keeps_its_name(&first))
            continue;
        VECTOR_EACH (FieldSpec, spec, specs) {
            if (!gvk_selected_by(&first, &spec->gvk))
                continue;
            if (text_equal(spec->path, "metadata/name"))
                remember_affix(&edit, resource);
            if (gvk_selected_by(&resource->id.gvk, &spec->gvk))
                TRY(fields_walk(resource, spec, &edit));
            resource_set_edited(set, resource);
        }
    }
    return nullptr;
}

Error *transform_prefix(ResourceSet *set, const Node *prefix, const Vector *specs) {
    return rename_all(set, specs, (FieldEdit){.edit = add_prefix, .cause = prefix});
}

Error *transform_suffix(ResourceSet *set, const Node *suffix, const Vector *specs) {
    return rename_all(set, specs, (FieldEdit){.edit = add_suffix, .cause = suffix});
}
