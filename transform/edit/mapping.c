#include "transform/edit/mapping.h"

#include <string.h>

#include "transform/base/text.h"
#include "transform/edit/mapping_trim.h"
#include "transform/tree/leaves.h"

static const char *key_at(const Path *path, size_t position) {
    bool is_key = position < path->count && path->steps[position].kind == PATH_KEY;
    return is_key ? path->steps[position].key : nullptr;
}

static bool is_in_metadata(const Path *path) {
    return text_equal(key_at(path, 0), "metadata");
}

static bool is_label_map(const char *key) {
    return TEXT_IS_ONE_OF(key, "labels", "annotations");
}

static bool is_our_mark(const char *key) {
    return text_starts_with(key, "syncd/") ||
           text_equal(key, "kubectl.kubernetes.io/last-applied-configuration");
}

static bool may_be_written(const Path *to) {
    if (!is_in_metadata(to))
        return !TEXT_IS_ONE_OF(key_at(to, 0), "apiVersion", "kind");
    if (is_label_map(key_at(to, 1)))
        return !is_our_mark(key_at(to, 2));
    return to->count == 1 || TEXT_IS_ONE_OF(key_at(to, 1), "finalizers", "ownerReferences");
}

Error *mapping_parse(Arena *arena, const char *from, const char *to, const Origin *origin,
                     Mapping *out) {
    Mapping mapping = {.origin = *origin};
    TRY(error_locate(path_parse(arena, from ? from : "", 0, &mapping.from), origin));
    TRY(error_locate(path_parse(arena, to ? to : "", 0, &mapping.to), origin));
    if (!may_be_written(&mapping.to))
        return error_at(origin, "a mapping cannot set %s, which the server or syncd keeps", to);
    *out = mapping;
    return nullptr;
}

static bool steps_differ(const PathStep *left, const PathStep *right) {
    if (left->kind != right->kind || left->kind == PATH_EVERY)
        return false;
    if (left->kind == PATH_MATCH)
        return text_equal(left->key, right->key) && !text_equal(left->value, right->value);
    return left->kind == PATH_KEY ? !text_equal(left->key, right->key)
                                  : left->index != right->index;
}

bool mapping_feeds(const Mapping *writer, const Mapping *reader) {
    for (size_t i = 0; i < writer->to.count && i < reader->from.count; i++)
        if (steps_differ(&writer->to.steps[i], &reader->from.steps[i]))
            return false;
    return true;
}

static void remove_children(Node *map, bool (*unwanted)(const char *key)) {
    for (size_t i = node_is_map(map) ? map->length : 0; i-- > 0;)
        if (unwanted(map->children[i]->key))
            node_remove(map->children[i]);
}

static bool is_bookkeeping(const char *key) {
    return TEXT_IS_ONE_OF(key, "uid", "resourceVersion", "generation", "creationTimestamp",
                          "deletionTimestamp", "deletionGracePeriodSeconds", "selfLink");
}

static bool is_not_label_map(const char *key) {
    return !is_label_map(key);
}

static void remove_marks(Node *metadata) {
    node_remove(node_find(metadata, "managedFields"));
    Node *maps[] = {node_find(metadata, "labels"), node_find(metadata, "annotations")};
    for (size_t i = 0; i < ARRAY_LENGTH(maps); i++) {
        remove_children(maps[i], is_our_mark);
        if (node_count(maps[i]) == 0)
            node_remove(maps[i]);
    }
}

/* A Secret may also lie inside another object. Its type is no secret, and must stay readable. */
static void mark_secrets(Node *node, bool is_secret) {
    is_secret = is_secret || (text_equal(NODE_TEXT(node, "kind"), "Secret") &&
                              text_equal(NODE_TEXT(node, "apiVersion"), "v1"));
    NODE_EACH (child, node) {
        if (!is_secret)
            mark_secrets(child, false);
        else if (!TEXT_IS_ONE_OF(child->key, "apiVersion", "kind"))
            node_mark_secret(child);
    }
}

typedef struct {
    Arena *arena;
    const MappingJob *job;
    const Mapping *mapping;
    Node *body;
} Copier;

static Origin origin_for(const Copier *copier, const Node *source) {
    Origin origin = copier->mapping->origin;
    origin.step = arena_format(copier->arena, "mapping from %s%s%s", copier->job->source_name,
                               source->parent ? " " : "", leaf_path(copier->arena, source));
    return origin;
}

static void record_origins(const Copier *copier, Node *copy, const Node *source) {
    Origin origin = origin_for(copier, source);
    node_record_writer(copier->arena, copy, &origin);
    for (size_t i = 0; i < node_count(copy); i++)
        record_origins(copier, node_at(copy, i), node_at(source, i));
}

static Node *copy_of(const Copier *copier, const Node *selection) {
    Node *copy = node_clone(copier->arena, selection);
    record_origins(copier, copy, selection);
    if (!selection->parent)
        remove_children(node_find(copy, "metadata"), is_bookkeeping);
    else if (selection == node_find(copier->job->source, "metadata"))
        remove_children(copy, is_bookkeeping);
    return copy;
}

/* Leaves *out nullptr for absent labels or annotations: having none is no fault. */
static Error *select_value(const Copier *copier, const Node **out) {
    const Mapping *mapping = copier->mapping;
    const char *source_name = copier->job->source_name;
    Vector found = {};
    path_find(copier->arena, copier->job->source, &mapping->from, &found);
    if (found.count > 1)
        return error_at(&mapping->origin, "%s names %zu fields of %s, and must name one",
                        mapping->from.text, found.count, source_name);
    *out = found.count == 1 && !node_is_nothing(found.items[0]) ? found.items[0] : nullptr;
    if (*out || (mapping->from.count == 2 && is_in_metadata(&mapping->from) &&
                 is_label_map(key_at(&mapping->from, 1))))
        return nullptr;
    return error_as(error_at(&mapping->origin, "the source %s has no field %s", source_name,
                             mapping->from.text),
                    ERROR_NOT_FOUND);
}

/* The status of a built-in kind is its controller's account of that one object. */
static bool is_built_in(const char *api_version) {
    size_t group_length = strcspn(api_version, "/");
    return !memchr(api_version, '.', group_length) ||
           (text_contains(api_version, ".k8s.io/") && !text_contains(api_version, "x-k8s.io/"));
}

static Error *clone_object(Copier *copier, const Node *selection) {
    const MappingJob *job = copier->job;
    const Mapping *mapping = copier->mapping;
    if (selection->parent && (!text_equal(NODE_TEXT(selection, "kind"), job->kind) ||
                              !text_equal(NODE_TEXT(selection, "apiVersion"), job->api_version)))
        return error_hint(
            error_at(&mapping->origin, "%s of %s is not an object with apiVersion %s and kind %s",
                     mapping->from.text, job->source_name, job->api_version, job->kind),
            "With no toFieldPath, the field becomes the whole target.");
    copier->body = copy_of(copier, selection);
    Node *metadata = node_find(copier->body, "metadata");
    remove_marks(metadata);
    remove_children(metadata, is_not_label_map);
    if (is_built_in(job->api_version))
        node_remove(node_find(copier->body, "status"));
    return nullptr;
}

static bool holds_keys(const Node *node, const PathStep *previous) {
    return node ? node_is_map(node)
                : previous && TEXT_IS_ONE_OF(previous->key, "data", "stringData", "binaryData",
                                             "labels", "annotations");
}

/* Reads "data.8080" as a key, and clears live scalars that stand where the path needs a parent. */
static Path prepare_way(const Copier *copier) {
    Path path = copier->mapping->to;
    path.steps = (PathStep *)memcpy(ARENA_ARRAY(copier->arena, PathStep, path.count), path.steps,
                                    path.count * sizeof(PathStep));
    Node *node = copier->body;
    for (size_t i = 0; i < path.count; i++) {
        PathStep *step = &path.steps[i];
        if (step->kind == PATH_INDEX && holds_keys(node, i > 0 ? step - 1 : nullptr))
            step->kind = PATH_KEY;
        if (step->kind != PATH_KEY)
            break;
        node = node_find(node, step->key);
        if (node_is_scalar(node) && !mapping_wrote(node))
            node_remove(TAKE(node));
    }
    return path;
}

static Error *place_value(const Copier *copier, const Node *selection) {
    const Mapping *mapping = copier->mapping;
    Path to = prepare_way(copier);
    Origin writer = origin_for(copier, selection);
    Vector places = {};
    Error *error = path_ensure(copier->arena, copier->body, &to, &writer, &places);
    if (error)
        return error_locate(error_wrap(error, "cannot set %s", to.text), &mapping->origin);
    if (places.count == 0)
        return error_as(error_at(&mapping->origin, "the target has no item for %s", to.text),
                        ERROR_NOT_FOUND);
    VECTOR_EACH (Node, place, &places) {
        Node *copy = copy_of(copier, selection);
        if (to.count == 1 && is_in_metadata(&to)) {
            remove_marks(copy);
            remove_children(copy, is_not_label_map);
        }
        node_assign(copier->arena, place, copy, nullptr);
    }
    return nullptr;
}

static void put_identity(Arena *arena, Node *map, const char *key, const char *text,
                         const Origin *origin) {
    node_remove(node_find(map, key));
    if (text)
        node_put(arena, map, key, node_new_string(arena, text, origin));
}

static Error *set_identity(Arena *arena, const MappingJob *job, Node *body) {
    const Origin *origin = &((const Mapping *)job->mappings->items[0])->origin;
    Node *metadata = node_find(body, "metadata");
    if (!node_is_nothing(metadata) && !node_is_map(metadata))
        return error_at(&metadata->origin, "the target's metadata must be a map");
    metadata = node_ensure(arena, body, "metadata", NODE_MAP, origin);
    put_identity(arena, body, "apiVersion", job->api_version, origin);
    put_identity(arena, body, "kind", job->kind, origin);
    put_identity(arena, metadata, "name", job->name, origin);
    put_identity(arena, metadata, "namespace", job->namespace, origin);
    node_record_writer(arena, body, origin);
    return nullptr;
}

Error *mappings_apply(Arena *arena, const MappingJob *job, Node **out_body) {
    remove_marks(node_find(job->source, "metadata"));
    mark_secrets(job->source, job->source_is_secret);
    /* The mappings edit a copy of the target, and what they did not write is then trimmed. */
    Copier copier = {arena, job,
                     .body = job->live_target ? node_clone(arena, job->live_target)
                                              : node_new(arena, NODE_MAP, nullptr)};
    VECTOR_EACH (const Mapping, mapping, job->mappings) {
        copier.mapping = mapping;
        const Node *selection = nullptr;
        TRY(select_value(&copier, &selection));
        if (selection)
            TRY(mapping->to.count ? place_value(&copier, selection)
                                  : clone_object(&copier, selection));
    }
    mapping_trim(arena, copier.body, NODE_GET(job->live_target, "metadata", "managedFields"));
    TRY(set_identity(arena, job, copier.body));
    *out_body = copier.body;
    return nullptr;
}
