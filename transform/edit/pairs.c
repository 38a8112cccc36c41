/* pairs.c: labels and annotations. */
#include "transform/edit/transformers.h"
#include "transform/edit/value.h"

static Error *put_pairs(const FieldEdit *edit, Node *field) {
    if (field->kind == NODE_NULL)
        return NULL;
    return value_put_strings(edit->render->arena, field, edit->cause);
}

Error *transform_pairs(ResourceSet *set, const Node *pairs, const Vector *specs) {
    if (node_count(pairs) == 0)
        return NULL;
    FieldEdit edit = {
        .edit = put_pairs, .creates = NODE_MAP, .cause = pairs, .render = set->render};
    return fields_edit_all(set, specs, &edit);
}
