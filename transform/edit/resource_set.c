#include "transform/edit/resource_set.h"

#include <string.h>

#include "transform/base/text.h"
#include "transform/edit/imprint.h"
#include "transform/edit/value.h"

enum {
    INDEXED_FROM = 16, /* Smaller sets are quicker to scan. */
    KEY_SIZE = 256,
    SUGGESTION_LIMIT = 20,
};

/* Indexes only grow: a resource stays under its old keys, and searches test what they find. */
typedef struct Entry {
    Resource *resource;
    struct Entry *next;
} Entry;

typedef struct {
    Entry first;
    Entry *last;
} Bucket;

/* A key that is cut short only makes for more candidates. */
static const char *join_key(char key[KEY_SIZE], const char *first, const char *second) {
    char *end = mempcpy(key, first, strnlen(first, KEY_SIZE - 2));
    *end++ = '=';
    *(char *)mempcpy(end, second, strnlen(second, (size_t)(key + KEY_SIZE - 1 - end))) = '\0';
    return key;
}

static void index_under(Arena *arena, Map *index, const char *key, Resource *resource) {
    Bucket *bucket = map_get(index, key);
    if (!bucket) {
        bucket = ARENA_NEW(arena, Bucket);
        bucket->last = &bucket->first;
        map_put(arena, index, arena_strdup(arena, key), bucket);
    } else if (bucket->last->resource != resource) {
        bucket->last = bucket->last->next = ARENA_NEW(arena, Entry);
    }
    bucket->last->resource = resource;
}

static void index_id(ResourceSet *set, ResourceIndex which, Resource *resource,
                     const ResourceId *id) {
    char key[KEY_SIZE];
    Arena *arena = set->render->arena;
    Map *index = &set->indexes[which];
    if (which != INDEX_BY_PLACE) {
        index_under(arena, index, which == INDEX_BY_NAME ? id->name : id->gvk.kind, resource);
        return;
    }
    index_under(arena, index, join_key(key, id->scope, id->name), resource);
    /* A target may pair the first name with a later namespace, or the other way round. */
    const ResourceId *first = resource_first_id(resource);
    if (text_equal(first->name, id->name) || text_equal(first->scope, id->scope))
        return;
    index_under(arena, index, join_key(key, id->scope, first->name), resource);
    index_under(arena, index, join_key(key, first->scope, id->name), resource);
}

static void index_labels(ResourceSet *set, Resource *resource) {
    char key[KEY_SIZE];
    const Node *labels = NODE_GET(resource->root, "metadata", "labels");
    NODE_EACH (label, node_is_map(labels) ? labels : nullptr)
        index_under(set->render->arena, &set->indexes[INDEX_BY_LABEL],
                    join_key(key, label->key, value_text(label)), resource);
}

static void index_resource(ResourceSet *set, ResourceIndex which, Resource *resource) {
    if (which == INDEX_BY_LABEL) {
        index_labels(set, resource);
        return;
    }
    for (const ResourceId *id = &resource->id; id; id = id->earlier)
        index_id(set, which, resource, id);
}

const Vector *resource_set_all(ResourceSet *set) {
    if (set->has_removed) {
        size_t kept = 0;
        VECTOR_EACH (Resource, resource, &set->items)
            if (!resource->removed)
                set->items.items[kept++] = resource;
        set->items.count = kept;
        set->has_removed = false;
    }
    return &set->items;
}

static void push_new(Render *render, Resource *resource, Vector *out) {
    if (!resource->removed && resource->last_lookup != render->lookups)
        vector_push(nullptr, out, resource);
    resource->last_lookup = render->lookups;
}

static void search_index(ResourceSet *set, ResourceIndex which, const char *key, Vector *out) {
    if (set->indexes[which].count == 0) {
        VECTOR_EACH (Resource, resource, &set->items)
            index_resource(set, which, resource);
    }
    const Bucket *bucket = map_get(&set->indexes[which], key);
    for (const Entry *entry = bucket ? &bucket->first : nullptr; entry; entry = entry->next)
        push_new(set->render, entry->resource, out);
}

void resource_set_candidates(ResourceSet *set, ResourceClue clue, Vector *out) {
    char key[KEY_SIZE];
    set->render->lookups++;
    if (set->items.count < INDEXED_FROM)
        clue = (ResourceClue){};
    if (!text_is_empty(clue.name) && clue.scope) {
        search_index(set, INDEX_BY_PLACE, join_key(key, clue.scope, clue.name), out);
    } else if (!text_is_empty(clue.name)) {
        search_index(set, INDEX_BY_NAME, clue.name, out);
    } else if (clue.label && strlen(clue.label) < KEY_SIZE - 2) {
        search_index(set, INDEX_BY_LABEL, clue.label, out);
    } else if (!text_is_empty(clue.kind)) {
        search_index(set, INDEX_BY_KIND, clue.kind, out);
    } else {
        VECTOR_EACH (Resource, resource, &set->items)
            push_new(set->render, resource, out);
    }
}

Error *resource_set_check_unique(ResourceSet *set, const Resource *resource) {
    const ResourceId *id = &resource->id;
    AUTO_VECTOR Vector candidates = {};
    resource_set_candidates(set, (ResourceClue){.name = id->name, .scope = id->scope}, &candidates);
    VECTOR_EACH (Resource, other, &candidates) {
        if (other == resource || !resource_id_equal(&other->id, id))
            continue;
        Render *render = set->render;
        return error_at(&resource->root->origin, "%s is defined twice; the other is at %s",
                        resource_describe(render, resource),
                        render_place(render, &other->root->origin));
    }
    return nullptr;
}

Error *resource_set_check_renamed(ResourceSet *set) {
    VECTOR_EACH (Resource, resource, &set->renamed)
        if (!resource->removed)
            TRY(resource_set_check_unique(set, resource));
    set->renamed.count = 0;
    return nullptr;
}

Error *resource_set_add(ResourceSet *set, Resource *resource) {
    TRY(resource_set_check_unique(set, resource));
    vector_push(set->render->arena, &set->items, resource);
    for (ResourceIndex which = 0; which < INDEX_COUNT; which++)
        if (set->indexes[which].count > 0)
            index_resource(set, which, resource);
    return nullptr;
}

void resource_set_remove(ResourceSet *set, Resource *resource) {
    resource->removed = true;
    set->has_removed = true;
}

void resource_set_edited(ResourceSet *set, Resource *resource) {
    resource->images.valid = false;
    imprint_edited(set->render, resource);
    ResourceId before = resource->id;
    resource_read_id(set->render, resource);
    const ResourceId *id = &resource->id;
    bool changed[INDEX_COUNT] = {
        [INDEX_BY_PLACE] = before.name != id->name || !text_equal(before.scope, id->scope),
        [INDEX_BY_NAME] = before.name != id->name,
        [INDEX_BY_KIND] = before.gvk.kind != id->gvk.kind,
    };
    for (ResourceIndex which = 0; which < INDEX_COUNT; which++)
        if (changed[which] && set->indexes[which].count > 0)
            index_id(set, which, resource, id);
    if (changed[INDEX_BY_PLACE] || changed[INDEX_BY_KIND])
        vector_push(set->render->arena, &set->renamed, resource);
    if (set->indexes[INDEX_BY_LABEL].count > 0)
        index_labels(set, resource);
}

Error *resource_hint(Render *render, const char *lead, const Resource *resource, Error *error) {
    if (!error)
        return nullptr;
    return error_hint(error, "%s %s (%s)", lead, resource_describe(render, resource),
                      render_place(render, &resource->root->origin));
}

static bool ever_had(const Resource *resource, const ResourceId *wanted) {
    for (const ResourceId *id = &resource->id; id; id = id->earlier)
        if (resource_id_equal(id, wanted))
            return true;
    return false;
}

Error *resource_set_find(ResourceSet *set, const ResourceId *id, const Origin *asker,
                         Resource **out_resource) {
    AUTO_VECTOR Vector candidates = {};
    resource_set_candidates(set, (ResourceClue){.name = id->name, .scope = id->scope}, &candidates);
    Resource *found = nullptr;
    Render *render = set->render;
    VECTOR_EACH (Resource, resource, &candidates) {
        if (!ever_had(resource, id))
            continue;
        if (found) {
            Error *error = error_at(asker, "%s is ambiguous", resource_id_describe(render, id));
            error = resource_hint(render, "It may be", found, error);
            return resource_hint(render, "or", resource, error);
        }
        found = resource;
    }
    *out_resource = found;
    return nullptr;
}

/* The closest name within the kind; failing that, the closest kind under the name. */
static const Resource *find_near_miss(ResourceSet *set, const ResourceId *wanted) {
    NearMiss name = {.wanted = wanted->name};
    NearMiss kind = {.wanted = wanted->gvk.kind};
    const Resource *by_name = nullptr;
    const Resource *by_kind = nullptr;
    VECTOR_EACH (Resource, resource, resource_set_all(set)) {
        for (const ResourceId *id = &resource->id; id; id = id->earlier) {
            bool same_name = !*wanted->name || text_equal(id->name, wanted->name);
            if (!*wanted->gvk.kind || text_equal(id->gvk.kind, wanted->gvk.kind)) {
                if (same_name)
                    return *wanted->name ? resource : nullptr;
                near_miss_offer(&name, id->name);
            } else if (same_name) {
                near_miss_offer(&kind, id->gvk.kind);
            }
            by_name = name.best == id->name ? resource : by_name;
            by_kind = kind.best == id->gvk.kind ? resource : by_kind;
        }
    }
    return by_name ? by_name : by_kind;
}

const char *resource_set_suggest(ResourceSet *set, const ResourceId *id) {
    Render *render = set->render;
    /* Each suggestion costs a scan, and nobody reads hundreds. */
    const Resource *near =
        render->suggestions++ < SUGGESTION_LIMIT ? find_near_miss(set, id) : nullptr;
    if (!near)
        return nullptr;
    const char *api_version = NODE_TEXT(near->root, "apiVersion");
    bool other_version = *id->gvk.version && !(text_equal(id->gvk.version, near->id.gvk.version) &&
                                               text_equal(id->gvk.group, near->id.gvk.group));
    return ARENA_JOIN(render->arena, "Did you mean ", resource_describe(render, near),
                      other_version ? " of " : "", other_version ? api_version : "", " (",
                      render_place(render, &near->root->origin), ")?");
}

Error *resource_set_hint(ResourceSet *set, const ResourceId *id, Error *error) {
    set->render->suggestions = 0;
    const char *suggestion = resource_set_suggest(set, id);
    return suggestion ? error_hint(error, "%s", suggestion) : error;
}
