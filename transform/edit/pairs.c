/* pairs.c: labels and annotations. */
#include <string.h>

#include "transform/edit/transformers.h"
#include "transform/edit/value.h"

static Error *put_pairs(const FieldEdit *edit, Node *field) {
    if (field->kind == NODE_NULL)
        return nullptr;
    return value_put_strings(edit->render->arena, field, edit->cause, edit->context);
}

Error *transform_pairs(ResourceSet *set, const Node *pairs, const Vector *specs) {
    if (node_count(pairs) == 0)
        return nullptr;
    Node *sorted = node_clone(set->render->arena, pairs);
    node_sort_keys(sorted);
    Twins *twins = ARENA_ARRAY(set->render->arena, Twins, pairs->length);
    FieldEdit edit = {.edit = put_pairs,
                      .creates = NODE_MAP,
                      .cause = sorted,
                      .render = set->render,
                      .context = twins};
    VECTOR_EACH (Resource, resource, resource_set_all(set)) {
        memset(twins, 0, pairs->length * sizeof *twins);
        TRY(fields_edit(resource, specs, &edit));
        resource_set_edited(set, resource);
    }
    return nullptr;
}
