/* replacements.c: copies one field to many. */
#include "transform/base/text.h"
#include "transform/edit/bookkeeping.h"
#include "transform/edit/copy.h"
#include "transform/edit/selector.h"
#include "transform/edit/transformers.h"
#include "transform/edit/value.h"

static const char default_path[] = "metadata.name";

static bool is_source(const Resource *resource, const ResourceId *wanted) {
    for (const ResourceId *id = &resource->id; id; id = id->earlier) {
        const char *namespace = *id->namespace ? id->namespace : "default";
        if ((!*wanted->name || text_equal(id->name, wanted->name)) &&
            (!*wanted->namespace || text_equal(namespace, wanted->namespace)) &&
            gvk_selected_by(&id->gvk, &wanted->gvk))
            return true;
    }
    return false;
}

static Error *read_source_field(Copy *copy, const Resource *resource, const Node *source) {
    const Node *field_path = node_find(source, "fieldPath");
    const Origin *origin = field_path ? &field_path->origin : &source->origin;
    const char *text = field_path && field_path->length > 0 ? field_path->text : default_path;
    Path path;
    TRY(error_locate(path_parse(copy->render->arena, text, PATH_OPEN_END, &path), origin));
    PathWalk walk = {.arena = copy->render->arena, .strict = true, .single = true};
    if (text_starts_with(text, "metadata.annotations"))
        bookkeeping_make_room(copy->render, resource, origin);
    TRY(error_locate(path_walk(&walk, resource->root, &path), origin));
    const Node *field = walk.found.count > 0 ? walk.found.items[0] : nullptr;
    copy->value = field && bookkeeping_is_in(resource, field)
                      ? bookkeeping_clone(copy->render, resource, field, origin)
                      : field;
    if (node_is_nothing(field) || (!node_is_scalar(field) && node_count(copy->value) == 0))
        return error_at(origin, "the source %s has no value at %s",
                        resource_describe(copy->render, resource), text);
    copy->is_secret = resource_field_is_secret(resource, field);
    return copy_take_part(copy, node_find(source, "options"));
}

static Error *read_source(ResourceSet *set, const Node *source, Copy *copy) {
    Render *render = set->render;
    ResourceId wanted = resource_id_of_pattern(source);
    AUTO_VECTOR Vector candidates = {};
    resource_set_candidates(set, (ResourceClue){.name = wanted.name, .kind = wanted.gvk.kind},
                            &candidates);
    const Resource *found = nullptr;
    VECTOR_EACH (Resource, resource, &candidates) {
        if (!is_source(resource, &wanted))
            continue;
        if (found) {
            Error *error = error_at(&source->origin, "the source must select one object");
            error = resource_hint(render, "It selects", found, error);
            return resource_hint(render, "and", resource, error);
        }
        found = resource;
    }
    if (found)
        return read_source_field(copy, found, source);
    return resource_set_hint(set, &wanted,
                             error_at(&source->origin,
                                      "the source is %s, which no resource defines",
                                      resource_id_describe(render, &wanted)));
}

static bool is_rejected(const Vector *rejections, const Resource *resource) {
    VECTOR_EACH (Selector, rejection, rejections)
        if ((selector_tests_id(rejection) && selector_matches_any_id(rejection, resource)) ||
            (selector_tests_pairs(rejection) && selector_matches_pairs(rejection, resource->root)))
            return true;
    return false;
}

static Error *select_targets(ResourceSet *set, const Node *target, Vector *out) {
    Arena *arena = set->render->arena;
    if (!node_find(target, "select"))
        return error_at(&target->origin, "a target needs `select`");
    Selector *selector = nullptr;
    TRY(selector_parse(arena, node_find(target, "select"), &selector));
    Vector rejections = {};
    NODE_EACH (reject, node_find(target, "reject")) {
        Selector *rejection = nullptr;
        TRY(selector_parse(arena, reject, &rejection));
        vector_push(arena, &rejections, rejection);
    }
    AUTO_VECTOR Vector candidates = {};
    resource_set_candidates(set, selector_clue(selector), &candidates);
    VECTOR_EACH (Resource, resource, &candidates)
        if (selector_matches_any_id(selector, resource) &&
            selector_matches_pairs(selector, resource->root) && !is_rejected(&rejections, resource))
            vector_push(nullptr, out, resource);
    return nullptr;
}

static Error *copy_to_target(ResourceSet *set, Copy *copy, const Node *target) {
    AUTO_VECTOR Vector resources = {};
    TRY(select_targets(set, target, &resources));
    if (resources.count == 0)
        return nullptr;
    Arena *arena = set->render->arena;
    const Node *texts = node_find(target, "fieldPaths");
    size_t count = node_count(texts) > 0 ? node_count(texts) : 1;
    Path *paths = ARENA_ARRAY(arena, Path, count);
    for (size_t i = 0; i < count; i++) {
        const Node *text = node_at(texts, i);
        TRY(error_locate(path_parse(arena, text ? text->text : default_path,
                                    PATH_PATTERNS | PATH_OPEN_END, &paths[i]),
                         text ? &text->origin : &target->origin));
    }
    copy->options = node_find(target, "options");
    VECTOR_EACH (Resource, resource, &resources) {
        for (size_t i = 0; i < count; i++) {
            copy->writer = node_count(texts) > 0 ? &node_at(texts, i)->origin : &target->origin;
            TRY(copy_to_path(copy, resource, &paths[i]));
        }
        resource_set_edited(set, resource);
    }
    return nullptr;
}

Error *transform_replacement(ResourceSet *set, const Node *replacement) {
    const Node *source = node_find(replacement, "source");
    const Node *literal = node_find(replacement, "sourceValue");
    const Node *targets = node_find(replacement, "targets");
    if (!source == !literal || node_count(targets) == 0)
        return error_at(&replacement->origin,
                        "a replacement needs `targets`, and either `source` or `sourceValue`");
    Copy copy = {.render = set->render};
    if (source) {
        TRY(read_source(set, source, &copy));
    } else {
        Node *value = node_clone(set->render->arena, literal);
        value->style = STYLE_UNTYPED;
        copy.value = value;
        copy.is_secret = node_holds_secret(literal);
    }
    NODE_EACH (target, targets)
        TRY(copy_to_target(set, &copy, target));
    return nullptr;
}
