#include "transform/edit/selector.h"

#include "transform/base/regex.h"
#include "transform/edit/label_selector.h"

/* A nullptr expression matches anything. */
struct Selector {
    Regex *group;
    Regex *version;
    Regex *kind;
    Regex *name;
    Regex *namespace;
    LabelSelector labels;
    LabelSelector annotations;
    ResourceClue clue;
    const char *scope; /* The namespace, if it is literal. */
};

static Error *read_pattern(Arena *arena, const Node *target, const char *key, Regex **out_regex) {
    const Node *pattern = node_find(target, key);
    if (!*node_text_or_empty(pattern))
        return nullptr;
    return error_locate(regex_compile(arena, pattern->text, REGEX_WHOLE, out_regex),
                        &pattern->origin);
}

static Error *read_pairs(Arena *arena, const Node *target, const char *key, LabelSelector *out) {
    const Node *text = node_find(target, key);
    if (!node_text(text))
        return nullptr;
    return error_locate(label_selector_parse(arena, text->text, out), &text->origin);
}

static const char *literal_of(const Node *target, const char *key) {
    const char *pattern = NODE_TEXT(target, key);
    return *pattern && regex_is_literal(pattern) ? pattern : nullptr;
}

Error *selector_parse(Arena *arena, const Node *target, Selector **out_selector) {
    Selector *selector = ARENA_NEW(arena, Selector);
    TRY(read_pattern(arena, target, "group", &selector->group));
    TRY(read_pattern(arena, target, "version", &selector->version));
    TRY(read_pattern(arena, target, "kind", &selector->kind));
    TRY(read_pattern(arena, target, "name", &selector->name));
    TRY(read_pattern(arena, target, "namespace", &selector->namespace));
    TRY(read_pairs(arena, target, "labelSelector", &selector->labels));
    TRY(read_pairs(arena, target, "annotationSelector", &selector->annotations));
    selector->clue = (ResourceClue){.name = literal_of(target, "name"),
                                    .kind = literal_of(target, "kind"),
                                    .label = selector->labels.required_pair};
    selector->scope = literal_of(target, "namespace");
    *out_selector = selector;
    return nullptr;
}

static bool part_matches(const Regex *pattern, const char *part) {
    return !pattern || regex_matches(pattern, part);
}

static bool gvk_matches(const Selector *selector, const Gvk *gvk) {
    return part_matches(selector->kind, gvk->kind) && part_matches(selector->group, gvk->group) &&
           part_matches(selector->version, gvk->version);
}

bool selector_tests_id(const Selector *selector) {
    return selector->group || selector->version || selector->kind || selector->name ||
           selector->namespace;
}

bool selector_matches_any_id(const Selector *selector, const Resource *resource) {
    for (const ResourceId *id = &resource->id; id; id = id->earlier)
        if (gvk_matches(selector, &id->gvk) && part_matches(selector->name, id->name) &&
            part_matches(selector->namespace, id->namespace))
            return true;
    return false;
}

bool selector_tests_pairs(const Selector *selector) {
    return selector->labels.requirements.count + selector->annotations.requirements.count > 0;
}

bool selector_matches_pairs(const Selector *selector, const Node *object) {
    if (!selector_tests_pairs(selector))
        return true;
    const Node *metadata = node_find(object, "metadata");
    return label_selector_matches(&selector->labels, node_find(metadata, "labels")) &&
           label_selector_matches(&selector->annotations, node_find(metadata, "annotations"));
}

ResourceClue selector_clue(const Selector *selector) {
    return selector->clue;
}

static bool resource_matches(const Selector *selector, const Resource *resource) {
    const ResourceId *present = &resource->id;
    const ResourceId *first = resource_first_id(resource);
    return gvk_matches(selector, &present->gvk) &&
           (part_matches(selector->namespace, first->scope) ||
            part_matches(selector->namespace, present->scope)) &&
           (part_matches(selector->name, first->name) ||
            part_matches(selector->name, present->name)) &&
           selector_matches_pairs(selector, resource->root);
}

bool selector_matches(const Selector *selector, const Node *object) {
    AUTO_ARENA Arena arena = {};
    return resource_matches(selector, resource_new(&(Render){.arena = &arena}, (Node *)object));
}

void selector_select(const Selector *selector, ResourceSet *set, Vector *out) {
    AUTO_VECTOR Vector candidates = {};
    ResourceClue clue = selector->clue;
    clue.scope = selector->scope;
    resource_set_candidates(set, clue, &candidates);
    VECTOR_EACH (Resource, resource, &candidates)
        if (resource_matches(selector, resource))
            vector_push(nullptr, out, resource);
}
