/* references.c: when an object is renamed, the fields that name it follow. */
#include <string.h>

#include "transform/base/text.h"
#include "transform/edit/transformers.h"
#include "transform/edit/value.h"

enum {
    CROWD = 16, /* From this many of one old name, they are indexed by prefix and suffix too. */
};

typedef struct {
    Render *render;
    Arena scratch;
    Map by_old_name;  /* Vectors of Resource, under "name" and under "name\nscope". */
    Map first_scopes; /* Has "first" and "first\npresent" for every namespaced resource. */
    Map specs_by_kind;
    Map crowds; /* Has each key of `by_old_name` whose resources are there by affix too. */

    const Resource *referrer;
    const FieldSpec *spec;
    Vector subject_namespaces; /* Of a RoleBinding, which may reach into them. */
} Search;

static void close_search(Search *search) {
    arena_free(&search->scratch);
}

static const char *pair_key(Search *search, const char *first, const char *second) {
    return ARENA_JOIN(&search->scratch, first, "\n", second);
}

static void index_under(Search *search, const char *key, const Resource *resource) {
    Vector *bucket = map_get(&search->by_old_name, key);
    if (!bucket) {
        bucket = ARENA_NEW(&search->scratch, Vector);
        map_put(&search->scratch, &search->by_old_name, key, bucket);
    }
    if (bucket->count == 0 || bucket->items[bucket->count - 1] != resource)
        vector_push(&search->scratch, bucket, resource);
}

static void index_resource(Search *search, const Resource *resource) {
    const char *last_name = nullptr;
    for (const ResourceId *id = resource->id.earlier; id; last_name = id->name, id = id->earlier) {
        if (id->name == last_name || !*id->name)
            continue;
        index_under(search, id->name, resource);
        index_under(search, pair_key(search, id->name, resource->id.scope), resource);
    }
    const ResourceId *first = resource_first_id(resource);
    if (resource_id_is_cluster_scoped(first))
        return;
    map_put(&search->scratch, &search->first_scopes, first->scope, resource);
    map_put(&search->scratch, &search->first_scopes,
            pair_key(search, first->scope, resource->id.scope), resource);
}

static bool was_ever_a(const Resource *resource, const Gvk *pattern) {
    for (const ResourceId *id = resource->id.earlier; id; id = id->earlier)
        if (gvk_selected_by(&id->gvk, pattern))
            return true;
    return false;
}

static bool fits_role_reference(const Search *search, const Resource *candidate) {
    if (!text_ends_with(search->spec->path, "roleRef/name"))
        return true;
    const Node *group = NODE_GET(search->referrer->root, "roleRef", "apiGroup");
    const Node *kind = NODE_GET(search->referrer->root, "roleRef", "kind");
    return !group || !kind ||
           was_ever_a(candidate, &(Gvk){.group = value_text(group), .kind = value_text(kind)});
}

static bool some_resource_began_in(Search *search, const char *namespace) {
    const ResourceId *referrer = &search->referrer->id;
    if (resource_id_is_cluster_scoped(referrer))
        return map_get(&search->first_scopes, namespace);
    VECTOR_EACH (char, reached, &search->subject_namespaces)
        if (map_get(&search->first_scopes, pair_key(search, namespace, reached)))
            return true;
    return map_get(&search->first_scopes, pair_key(search, namespace, referrer->scope));
}

/* A reference that gives a namespace means the first one, or failing any, the present one. */
static bool fits_namespace(Search *search, const Resource *candidate, const Node *namespace) {
    if (!namespace)
        return true;
    const char *wanted = value_text(namespace);
    const ResourceId *id =
        some_resource_began_in(search, wanted) ? resource_first_id(candidate) : &candidate->id;
    return text_equal(id->scope, wanted);
}

typedef struct {
    const Node *name;
    const Node *namespace;
    bool takes_namespace;
} Reference;

static bool same_affixes(const Affix *left, const Affix *right, bool none_fits_any) {
    if (!left || !right)
        return none_fits_any || left == right;
    for (; left && right; left = left->inner, right = right->inner)
        if (left->text != right->text && strcmp(left->text, right->text) != 0)
            return false;
    return true;
}

static bool affixes_fit(const Resource *candidate, const Resource *referrer, bool none_fits_any) {
    return same_affixes(candidate->prefixes, referrer->prefixes, none_fits_any) &&
           same_affixes(candidate->suffixes, referrer->suffixes, none_fits_any);
}

static void gather_under(Search *search, const Reference *reference, const char *key,
                         const char *account_namespace, Vector *out) {
    const Vector *bucket = map_get(&search->by_old_name, key);
    if (!bucket)
        return;
    VECTOR_EACH (Resource, candidate, bucket) {
        if (account_namespace && !(text_equal(candidate->id.gvk.kind, "ServiceAccount") &&
                                   text_equal(candidate->id.namespace, account_namespace)))
            continue;
        if (was_ever_a(candidate, &search->spec->referent) &&
            fits_role_reference(search, candidate) &&
            fits_namespace(search, candidate, reference->namespace))
            vector_push(nullptr, out, candidate);
    }
}

static const char *affix_key(Search *search, const char *key, bool is_prefix, const Affix *affix) {
    return ARENA_JOIN(&search->scratch, key, is_prefix ? "\n<" : "\n>", affix ? affix->text : "");
}

/* A base that is included once per tenant gives many objects one old name. Only those with the
 * referrer's outermost affix, or with none, can win. Returns false if none of them fits. */
static bool gather_from_crowd(Search *search, const Reference *reference, const char *key,
                              Vector *out) {
    const Resource *referrer = search->referrer;
    const Vector *crowd = map_get(&search->by_old_name, key);
    if (!crowd || crowd->count < CROWD || (!referrer->prefixes && !referrer->suffixes))
        return false;
    if (!map_get(&search->crowds, key)) {
        map_put(&search->scratch, &search->crowds, key, crowd);
        VECTOR_EACH (Resource, resource, crowd) {
            index_under(search, affix_key(search, key, true, resource->prefixes), resource);
            index_under(search, affix_key(search, key, false, resource->suffixes), resource);
        }
    }
    bool by_prefix = referrer->prefixes != nullptr;
    const Affix *own = by_prefix ? referrer->prefixes : referrer->suffixes;
    size_t first = out->count;
    gather_under(search, reference, affix_key(search, key, by_prefix, own), nullptr, out);
    gather_under(search, reference, affix_key(search, key, by_prefix, nullptr), nullptr, out);
    for (size_t i = first; i < out->count; i++)
        if (affixes_fit(out->items[i], referrer, true))
            return true;
    out->count = first;
    return false;
}

static void gather(Search *search, const Reference *reference, const char *scope,
                   bool service_accounts_only, Vector *out) {
    const char *name = value_text(reference->name);
    const char *key = scope ? pair_key(search, name, scope) : name;
    if (service_accounts_only || !gather_from_crowd(search, reference, key, out))
        gather_under(search, reference, key, service_accounts_only ? scope : nullptr, out);
}

static void gather_in_reach(Search *search, const Reference *reference, Vector *out) {
    const ResourceId *referrer = &search->referrer->id;
    if (!map_get(&search->by_old_name, value_text(reference->name)))
        return;
    if (resource_id_is_cluster_scoped(referrer)) {
        gather(search, reference, nullptr, false, out);
        return;
    }
    gather(search, reference, referrer->scope, false, out);
    gather(search, reference, RESOURCE_CLUSTER_SCOPE, false, out);
    VECTOR_EACH (char, namespace, &search->subject_namespaces)
        if (!text_equal(namespace, referrer->scope))
            gather(search, reference, namespace, true, out);
}

/* Of several candidates, keeps those that the referrer's own overlays renamed. */
static void keep_same_affixes(const Resource *referrer, Vector *candidates, bool none_fits_any) {
    if (candidates->count < 2)
        return;
    size_t kept = 0;
    VECTOR_EACH (Resource, candidate, candidates)
        if (affixes_fit(candidate, referrer, none_fits_any))
            candidates->items[kept++] = candidate;
    candidates->count = kept;
}

static Error *find_referent(Search *search, const Reference *reference, const Resource **out) {
    AUTO_VECTOR Vector candidates = {};
    gather_in_reach(search, reference, &candidates);
    keep_same_affixes(search->referrer, &candidates, true);
    keep_same_affixes(search->referrer, &candidates, false);
    const Resource *first = candidates.count > 0 ? candidates.items[0] : nullptr;
    VECTOR_EACH (Resource, other, &candidates) {
        if (text_equal(first->id.name, other->id.name) &&
            (!reference->takes_namespace || text_equal(first->id.namespace, other->id.namespace)))
            continue;
        Error *error = error_at(&reference->name->origin, "the reference is ambiguous");
        error = resource_hint(search->render, "It may mean", first, error);
        return resource_hint(search->render, "or", other, error);
    }
    *out = first;
    return nullptr;
}

/* The field's origin becomes the line that gave the referent its name or namespace. */
static void copy_from(Arena *arena, Node *field, const Node *source) {
    if (!source || text_equal(value_text(field), value_text(source)))
        return;
    Node cause = *source;
    cause.origin.step = "nameReference";
    cause.origin.earlier = nullptr;
    value_set_untyped(arena, field, value_text(source), &cause);
}

static Error *follow(Search *search, Node *field) {
    bool is_map = node_is_map(field);
    Node *name = is_map ? node_find(field, "name") : field;
    if (!name)
        return value_expected(field, "a name, or a map that has one");
    Reference reference = {name, node_find(field, "namespace"), is_map};
    const Resource *referent = nullptr;
    TRY(find_referent(search, &reference, &referent));
    if (!referent)
        return nullptr;
    Arena *arena = search->render->arena;
    const Node *metadata = node_find(referent->root, "metadata");
    copy_from(arena, name, node_find(metadata, "name"));
    if (is_map && *referent->id.namespace)
        copy_from(arena, value_field(arena, field, "namespace", nullptr),
                  node_find(metadata, "namespace"));
    return nullptr;
}

static Error *follow_field(const FieldEdit *edit, Node *field) {
    if (field->kind != NODE_LIST)
        return field->kind == NODE_NULL ? nullptr : follow(edit->context, field);
    NODE_EACH (item, field) {
        if (item->kind == NODE_LIST)
            return value_expected(item, "a name or a map");
        if (item->kind != NODE_NULL)
            TRY(follow(edit->context, item));
    }
    return nullptr;
}

static int compare_referents(const void *left, const void *right) {
    return gvk_compare(&((const FieldSpec *)left)->referent, &((const FieldSpec *)right)->referent);
}

static const Vector *specs_for(Search *search, const Gvk *gvk, const Vector *specs) {
    const char *key = gvk_sort_text(&search->scratch, gvk);
    Vector *fitting = map_get(&search->specs_by_kind, key);
    if (fitting)
        return fitting;
    fitting = ARENA_NEW(&search->scratch, Vector);
    VECTOR_EACH (FieldSpec, spec, specs)
        if (gvk_selected_by(gvk, &spec->gvk))
            vector_push(&search->scratch, fitting, spec);
    vector_sort(fitting, compare_referents);
    map_put(&search->scratch, &search->specs_by_kind, key, fitting);
    return fitting;
}

static Error *read_subject_namespaces(Search *search) {
    const Resource *referrer = search->referrer;
    search->subject_namespaces.count = 0;
    if (!text_equal(referrer->id.gvk.kind, "RoleBinding"))
        return nullptr;
    const Node *subjects = node_find(referrer->root, "subjects");
    NODE_EACH (subject, node_is_list(subjects) ? subjects : nullptr) {
        if (!node_is_map(subject))
            return value_expected(subject, "a map");
        const Node *namespace = node_find(subject, "namespace");
        const Node *kind = node_find(subject, "kind");
        if (namespace && kind && !value_is_string(kind))
            return value_expected(kind, "a string");
        if (!namespace || !text_equal(node_text(kind), "ServiceAccount"))
            continue;
        if (!value_is_string(namespace))
            return value_expected(namespace, "a string");
        if (!vector_contains_text(&search->subject_namespaces, namespace->text))
            vector_push(&search->scratch, &search->subject_namespaces, namespace->text);
    }
    return nullptr;
}

Error *transform_references(ResourceSet *set, const Vector *specs) {
    CLEANUP(close_search) Search search = {.render = set->render};
    VECTOR_EACH (Resource, resource, resource_set_all(set))
        index_resource(&search, resource);
    FieldEdit edit = {.edit = follow_field,
                      .cause = &(Node){.origin.step = "nameReference"},
                      .render = set->render,
                      .context = &search};
    VECTOR_EACH (Resource, referrer, resource_set_all(set)) {
        search.referrer = referrer;
        TRY(read_subject_namespaces(&search));
        const Vector *fitting = specs_for(&search, &resource_first_id(referrer)->gvk, specs);
        VECTOR_EACH (FieldSpec, spec, fitting) {
            search.spec = spec;
            TRY(fields_walk(referrer, spec, &edit));
        }
        resource_set_edited(set, referrer);
    }
    return nullptr;
}
