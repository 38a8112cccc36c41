/* replicas.c: sets the replica count of the workloads of one name. */
#include "transform/base/text.h"
#include "transform/edit/transformers.h"
#include "transform/edit/value.h"

static Error *set_count(const FieldEdit *edit, Node *field) {
    if (!node_is_scalar(field))
        return value_expected(field, "a number");
    const char *count = edit->cause->kind == NODE_INT ? edit->cause->text : "0";
    value_set(edit->render->arena, field, NODE_INT, count, edit->cause);
    return nullptr;
}

static bool was_ever(const Resource *resource, const char *name, const Gvk *pattern) {
    for (const ResourceId *id = &resource->id; id; id = id->earlier)
        if (text_equal(id->name, name) && gvk_selected_by(&id->gvk, pattern))
            return true;
    return false;
}

Error *transform_replicas(ResourceSet *set, const Node *replica, const Vector *specs) {
    const char *name = NODE_TEXT(replica, "name");
    const Node *count = node_find(replica, "count");
    FieldEdit edit = {.edit = set_count,
                      .creates = NODE_STRING,
                      .cause = count ? count : replica,
                      .render = set->render};
    AUTO_VECTOR Vector candidates = {};
    resource_set_candidates(set, (ResourceClue){.name = name}, &candidates);
    bool found = false;
    VECTOR_EACH (Resource, resource, &candidates) {
        VECTOR_EACH (FieldSpec, spec, specs) {
            if (!was_ever(resource, name, &spec->gvk))
                continue;
            found = true;
            if (gvk_selected_by(&resource->id.gvk, &spec->gvk))
                TRY(fields_walk(resource, spec, &edit));
            resource_set_edited(set, resource);
        }
    }
    if (found)
        return nullptr;
    ResourceId wanted = resource_id(set->render, (Gvk){"", "", ""}, "", name);
    Error *error = error_at(&replica->origin, "no workload with a replica count is named %s", name);
    return resource_set_hint(set, &wanted, error);
}
