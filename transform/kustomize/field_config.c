#include "transform/kustomize/field_config.h"

#include <string.h>

#include "transform/base/text.h"
#include "transform/kustomize/shape.h"

static const char *const section_names[FIELD_USE_COUNT] = {
    [FIELDS_PREFIX] = "namePrefix",
    [FIELDS_SUFFIX] = "nameSuffix",
    [FIELDS_NAMESPACE] = "namespace",
    [FIELDS_LABELS] = "labels",
    [FIELDS_SELECTOR_LABELS] = "commonLabels",
    [FIELDS_TEMPLATE_LABELS] = "templateLabels",
    [FIELDS_ANNOTATIONS] = "commonAnnotations",
    [FIELDS_IMAGES] = "images",
    [FIELDS_REPLICAS] = "replicas",
    [FIELDS_VARIABLES] = "varReference",
    [FIELDS_REFERENCES] = "nameReference",
};

FieldConfig field_config_defaults(Arena *arena) {
    FieldConfig config = {};
    for (FieldUse use = 0; use < FIELD_USE_COUNT; use++)
        for (size_t i = 0; i < default_fields[use].count; i++)
            vector_push(arena, &config.specs[use], &default_fields[use].rows[i]);
    return config;
}

Vector field_specs_read(Arena *arena, const Node *list, const Rank *rank) {
    Vector specs = {};
    NODE_EACH (entry, list) {
        FieldSpec *spec = ARENA_NEW(arena, FieldSpec);
        *spec = (FieldSpec){.gvk = gvk_of_pattern(entry),
                            .path = NODE_TEXT(entry, "path"),
                            .create = node_bool(node_find(entry, "create"), false),
                            .rank = rank,
                            .origin = entry->origin};
        vector_push(arena, &specs, spec);
    }
    return specs;
}

static bool outranks(const FieldSpec *spec, const FieldSpec *other) {
    for (const Rank *rank = other->rank; rank; rank = rank->overlay)
        if (spec->rank && rank->overlay == spec->rank)
            return true;
    return false;
}

static Error *settle_conflict(Render *render, const FieldSpec **held, const FieldSpec *added) {
    const FieldSpec *winner = outranks(added, *held) || !(*held)->rank ? added : *held;
    const FieldSpec *loser = winner == added ? *held : added;
    const char *kind = text_is_empty(winner->gvk.kind) ? "every kind" : winner->gvk.kind;
    const char *setting = winner->create ? "true" : "false";
    const char *other_place = render_place(render, &loser->origin);
    if (!outranks(winner, loser))
        return error_hint(error_at(&winner->origin,
                                   "conflicting field specs: %s of %s has `create: %s` here, and "
                                   "the opposite in the other (%s)",
                                   winner->path, kind, setting, other_place),
                          "Neither is an overlay of the other; make them agree.");
    render_warn(
        render, &winner->origin,
        "%s of %s has `create: %s` here, which overrules the base (%s) from this overlay on",
        winner->path, kind, setting, other_place);
    *held = winner;
    return nullptr;
}

static bool brings_new_referent(const Vector *specs, const FieldSpec *added) {
    if (text_is_empty(added->referent.kind))
        return false;
    VECTOR_EACH (FieldSpec, spec, specs)
        if (gvk_equal(&spec->referent, &added->referent))
            return false;
    return true;
}

/* As in kustomize, a broad spec is lost if a narrower one with its path is already there, except
 * among the first references to a kind, which are taken as they come. */
static const FieldSpec **find_equivalent(const Vector *specs, const Vector *before_merge,
                                         const FieldSpec *added) {
    for (size_t i = 0; i < specs->count; i++) {
        const FieldSpec *held = specs->items[i];
        if (strcmp(held->path, added->path) != 0 || !gvk_selected_by(&held->gvk, &added->gvk) ||
            !gvk_equal(&held->referent, &added->referent))
            continue;
        bool is_repeated_by_user = added->rank && gvk_equal(&held->gvk, &added->gvk);
        if (is_repeated_by_user || !brings_new_referent(before_merge, added))
            return (const FieldSpec **)&specs->items[i];
    }
    return nullptr;
}

Error *field_specs_merge(Render *render, Vector *specs, const Vector *more) {
    if (more->count == 0 || more->items == specs->items)
        return nullptr;
    Vector merged = {};
    VECTOR_EACH (FieldSpec, spec, specs)
        vector_push(render->arena, &merged, spec);
    VECTOR_EACH (FieldSpec, added, more) {
        const FieldSpec **held = find_equivalent(&merged, specs, added);
        if (!held)
            vector_push(render->arena, &merged, added);
        else if ((*held)->create != added->create)
            TRY(settle_conflict(render, held, added));
    }
    *specs = merged;
    return nullptr;
}

static int compare_kinds_first(const void *left_spec, const void *right_spec) {
    const FieldSpec *left = left_spec;
    const FieldSpec *right = right_spec;
    int order = gvk_compare(&left->gvk, &right->gvk);
    return order ? order : strcmp(left->path, right->path);
}

/* Quicker, and enough where no spec creates what another looks for. */
static int compare_paths_first(const void *left_spec, const void *right_spec) {
    const FieldSpec *left = left_spec;
    const FieldSpec *right = right_spec;
    int order = strcmp(left->path, right->path);
    return order ? order : gvk_compare(&left->gvk, &right->gvk);
}

/* References keep their order, which decides the ones that a later merge loses. */
static void sort_specs(Vector *specs, FieldUse use) {
    if (use != FIELDS_REFERENCES)
        vector_sort(specs, use == FIELDS_VARIABLES ? compare_paths_first : compare_kinds_first);
}

/* Most kustomizations have only the defaults, which they all share. */
static bool is_default(const Vector *specs, FieldUse use) {
    if (specs->count != default_fields[use].count)
        return false;
    for (size_t i = 0; i < specs->count; i++)
        if (specs->items[i] != &default_fields[use].rows[i])
            return false;
    return true;
}

Error *field_config_merge(Render *render, FieldConfig *config, const FieldConfig *more) {
    for (FieldUse use = 0; use < FIELD_USE_COUNT; use++) {
        Vector *specs = &config->specs[use];
        const Vector *added = &more->specs[use];
        if (added->count == 0 || added->items == specs->items)
            continue;
        if (specs->count == 0 && is_default(added, use)) {
            *specs = *added;
            continue;
        }
        TRY(field_specs_merge(render, specs, added));
        sort_specs(specs, use);
    }
    return nullptr;
}

Error *field_config_add_document(Render *render, FieldConfig *config, Node *document,
                                 const Rank *rank) {
    Arena *arena = render->arena;
    TRY(shape_check(arena, document, configuration_shape, SHAPE_COERCE));
    FieldConfig more = {};
    for (FieldUse use = 0; use < FIELDS_REFERENCES; use++)
        more.specs[use] = field_specs_read(arena, node_find(document, section_names[use]), rank);
    NODE_EACH (referent, node_find(document, section_names[FIELDS_REFERENCES])) {
        Vector referrers = field_specs_read(arena, node_find(referent, "fieldSpecs"), rank);
        VECTOR_EACH (FieldSpec, spec, &referrers)
            spec->referent = gvk_of_pattern(referent);
        TRY(field_specs_merge(render, &more.specs[FIELDS_REFERENCES], &referrers));
    }
    for (FieldUse use = 0; use < FIELDS_REFERENCES; use++)
        sort_specs(&more.specs[use], use);
    return field_config_merge(render, config, &more);
}
