#include "agent/kube/catalog.h"

#include <stdlib.h>
#include <string.h>

#include "transform/base/text.h"

typedef struct {
    KubeKind kind;
    bool was_served;
    bool served;
    bool preferred;
} Entry;

static const char *intern(Catalog *catalog, const char *text) {
    const char *word = map_get(&catalog->words, text);
    if (!word) {
        word = arena_strdup(&catalog->arena, text);
        map_put(nullptr, &catalog->words, word, word);
    }
    return word;
}

static const Vector *namesakes(const Catalog *catalog, const char *kind) {
    static const Vector none;
    const Vector *entries = map_get(&catalog->by_name, kind);
    return entries ? entries : &none;
}

static Entry *find_entry(const Catalog *catalog, const char *api_version, const char *kind) {
    VECTOR_EACH (Entry, entry, namesakes(catalog, kind))
        if (text_equal(entry->kind.api_version, api_version))
            return entry;
    return nullptr;
}

static Entry *add_entry(Catalog *catalog, const char *group, const char *api_version,
                        const char *kind) {
    Entry *entry = ARENA_NEW(&catalog->arena, Entry);
    entry->kind.group = intern(catalog, group);
    entry->kind.api_version = intern(catalog, api_version);
    entry->kind.kind = intern(catalog, kind);
    Vector *entries = map_get(&catalog->by_name, kind);
    if (!entries) {
        entries = ARENA_NEW(&catalog->arena, Vector);
        map_put(nullptr, &catalog->by_name, entry->kind.kind, entries);
    }
    vector_push(&catalog->arena, entries, entry);
    vector_push(nullptr, &catalog->entries, entry);
    return entry;
}

/* Versions come best first, so the first to be served is the preferred one. */
static void serve(Catalog *catalog, Entry *entry) {
    entry->served = true;
    if (catalog_find_preferred(catalog, entry->kind.group, entry->kind.kind))
        return;
    entry->preferred = true;
    vector_push(nullptr, &catalog->preferred, &entry->kind);
}

static uint8_t read_verbs(const Node *verbs) {
    static const struct {
        const char *name;
        uint8_t bit;
    } known[] = {
        {"get", KUBE_VERB_GET},       {"list", KUBE_VERB_LIST},   {"watch", KUBE_VERB_WATCH},
        {"create", KUBE_VERB_CREATE}, {"patch", KUBE_VERB_PATCH}, {"delete", KUBE_VERB_DELETE},
    };
    uint8_t bits = 0;
    NODE_EACH (verb, verbs)
        for (size_t i = 0; i < ARRAY_LENGTH(known); i++)
            if (text_equal(node_text(verb), known[i].name))
                bits |= known[i].bit;
    return bits;
}

static const char *read_short_names(Catalog *catalog, const Node *names) {
    AUTO_BUFFER Buffer joined = {};
    NODE_EACH (name, names)
        buffer_format(&joined, "%s%s", joined.length ? "," : "", node_text_or_empty(name));
    return intern(catalog, buffer_text(&joined));
}

static bool has_status(const Node *resource, const char *plural) {
    NODE_EACH (subresource, node_find(resource, "subresources"))
        if (text_equal(NODE_TEXT(subresource, "subresource"), "status"))
            return true;
    if (node_find(resource, "resource"))
        return false;
    AUTO_FREE char *name = must_format("%s/status", plural);
    NODE_EACH (sibling, resource->parent)
        if (text_equal(NODE_TEXT(sibling, "name"), name))
            return true;
    return false;
}

static const char *either(const char *aggregated, const char *older) {
    return *aggregated ? aggregated : older;
}

static void read_resource(Catalog *catalog, const char *group, const char *api_version,
                          const Node *resource) {
    const char *plural = either(NODE_TEXT(resource, "resource"), NODE_TEXT(resource, "name"));
    const char *name =
        either(NODE_TEXT(resource, "responseKind", "kind"), NODE_TEXT(resource, "kind"));
    if (!*name || !*plural || strchr(plural, '/'))
        return;
    Entry *entry = find_entry(catalog, api_version, name);
    if (!entry)
        entry = add_entry(catalog, group, api_version, name);
    if (entry->served)
        return;
    KubeKind *kind = &entry->kind;
    kind->plural = intern(catalog, plural);
    kind->singular = intern(catalog, either(NODE_TEXT(resource, "singularResource"),
                                            NODE_TEXT(resource, "singularName")));
    kind->short_names = read_short_names(catalog, node_find(resource, "shortNames"));
    kind->verbs = read_verbs(node_find(resource, "verbs"));
    kind->namespaced = text_equal(NODE_TEXT(resource, "scope"), "Namespaced") ||
                       node_bool(node_find(resource, "namespaced"), false);
    kind->has_status = has_status(resource, plural);
    serve(catalog, entry);
}

static void read_version(Catalog *catalog, const char *group, const Node *version) {
    AUTO_FREE char *api_version =
        must_format("%s%s%s", group, *group ? "/" : "", NODE_TEXT(version, "version"));
    NODE_EACH (resource, node_find(version, "resources"))
        read_resource(catalog, group, api_version, resource);
    if (!text_equal(NODE_TEXT(version, "freshness"), "Stale"))
        return;
    vector_push(nullptr, &catalog->partial_groups, intern(catalog, group));
    VECTOR_EACH (Entry, entry, &catalog->entries)
        if (entry->was_served && text_equal(entry->kind.api_version, api_version))
            serve(catalog, entry);
}

void catalog_update(Catalog *catalog, const Node *groups) {
    VECTOR_EACH (Entry, entry, &catalog->entries) {
        entry->was_served = entry->served;
        entry->served = entry->preferred = false;
    }
    vector_clear(&catalog->preferred);
    vector_clear(&catalog->partial_groups);
    NODE_EACH (group, groups)
        NODE_EACH (version, node_find(group, "versions"))
            read_version(catalog, NODE_TEXT(group, "metadata", "name"), version);
}

void catalog_clear(Catalog *catalog) {
    map_clear(&catalog->words);
    map_clear(&catalog->by_name);
    vector_clear(&catalog->entries);
    vector_clear(&catalog->preferred);
    vector_clear(&catalog->partial_groups);
    arena_free(&catalog->arena);
}

const KubeKind *catalog_find(const Catalog *catalog, const char *api_version, const char *kind) {
    const Entry *entry = find_entry(catalog, api_version, kind);
    return entry && entry->served ? &entry->kind : nullptr;
}

const KubeKind *catalog_find_preferred(const Catalog *catalog, const char *group,
                                       const char *kind) {
    VECTOR_EACH (const Entry, entry, namesakes(catalog, kind))
        if (entry->preferred && text_equal(entry->kind.group, group))
            return &entry->kind;
    return nullptr;
}

bool catalog_is_partial(const Catalog *catalog, const char *group) {
    return group ? vector_contains_text(&catalog->partial_groups, group)
                 : catalog->partial_groups.count > 0;
}
