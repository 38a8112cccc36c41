/* replacements.c: copies one field to many. */
#include <string.h>

#include "transform/base/text.h"
#include "transform/edit/selector.h"
#include "transform/edit/transformers.h"
#include "transform/edit/value.h"
#include "transform/tree/embedded.h"
#include "transform/tree/path.h"

static const char default_path[] = "metadata.name";

typedef struct {
    Render *render;
    const Node *value;
    bool is_secret;
    const Node *options;
    const Origin *writer; /* The line of the field path. */
    bool entered_string;
} Copy;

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

/* Pushes the parts of `text` between delimiters. */
static void split(Arena *arena, const char *text, const char *delimiter, Vector *out_parts) {
    for (const char *end; (end = strstr(text, delimiter)); text = end + strlen(delimiter))
        vector_push(arena, out_parts, arena_copy(arena, text, (size_t)(end - text)));
    vector_push(arena, out_parts, text);
}

static Error *needs_scalar(const Node *options) {
    return error_at(&node_find(options, "delimiter")->origin,
                    "`delimiter` works on scalars only, not on maps or lists");
}

static Error *take_part(Copy *copy, const Node *options) {
    const char *delimiter = NODE_TEXT(options, "delimiter");
    if (!*delimiter)
        return NULL;
    if (!node_is_scalar(copy->value))
        return needs_scalar(options);
    Arena *arena = copy->render->arena;
    Vector parts = {0};
    split(arena, copy->value->text, delimiter, &parts);
    int64_t index = node_int(node_find(options, "index"), 0);
    if (index < 0 || (size_t)index >= parts.count)
        return error_at(&node_find(options, "delimiter")->origin,
                        "`index` is out of bounds: the value has %zu parts", parts.count);
    Node *part = node_clone(arena, copy->value);
    node_set_scalar(arena, part, part->kind, parts.items[index], strlen(parts.items[index]), NULL);
    copy->value = part;
    return NULL;
}

static Error *read_source_field(Copy *copy, const Resource *resource, const Node *source) {
    const Node *field_path = node_find(source, "fieldPath");
    const Origin *origin = field_path ? &field_path->origin : &source->origin;
    const char *text = field_path && field_path->length > 0 ? field_path->text : default_path;
    Path path;
    TRY(error_locate(path_parse(copy->render->arena, text, 0, &path), origin));
    PathWalk walk = {.arena = copy->render->arena, .strict = true, .single = true};
    TRY(error_locate(path_walk(&walk, resource->root, &path), origin));
    const Node *field = walk.found.count > 0 ? walk.found.items[0] : NULL;
    if (!field || field->kind == NODE_NULL || (field->kind >= NODE_MAP && field->length == 0))
        return error_at(origin, "the source %s has no value at %s",
                        resource_describe(copy->render, resource), text);
    copy->value = field;
    copy->is_secret = resource_field_is_secret(resource, field);
    return take_part(copy, node_find(source, "options"));
}

static Error *read_source(ResourceSet *set, const Node *source, Copy *copy) {
    Render *render = set->render;
    ResourceId wanted = resource_id(render, gvk_of_pattern(source), NODE_TEXT(source, "namespace"),
                                    NODE_TEXT(source, "name"));
    AUTO_VECTOR Vector candidates = {0};
    resource_set_candidates(set, (ResourceClue){.name = wanted.name, .kind = wanted.gvk.kind},
                            &candidates);
    const Resource *found = NULL;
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

static const char *splice(const Copy *copy, const char *text, const char *delimiter) {
    Arena *arena = copy->render->arena;
    Vector parts = {0};
    split(arena, text, delimiter, &parts);
    const char *value = value_text(copy->value);
    int64_t index = node_int(node_find(copy->options, "index"), 0);
    if (index < 0)
        return ARENA_JOIN(arena, value, delimiter, text);
    if ((size_t)index >= parts.count)
        return ARENA_JOIN(arena, text, delimiter, value);
    parts.items[index] = (char *)value;
    AUTO_BUFFER Buffer joined = {0};
    for (size_t i = 0; i < parts.count; i++)
        buffer_format(&joined, "%s%s", i > 0 ? delimiter : "", (const char *)parts.items[i]);
    return arena_copy(arena, joined.data, joined.length);
}

/* A scalar keeps its type and takes only the text; anything else is replaced whole. */
static Error *set_field(const Copy *copy, Node *field, bool is_new, const char *delimiter) {
    Arena *arena = copy->render->arena;
    if (is_new ? node_is_scalar(copy->value) : node_is_scalar(field)) {
        if (is_new) {
            node_set_string(arena, field, "", NULL);
            field->style = STYLE_UNTYPED;
        }
        const char *text =
            *delimiter ? splice(copy, field->text, delimiter) : value_text(copy->value);
        node_set_scalar(arena, field, field->kind, text, strlen(text), copy->writer);
    } else if (*delimiter) {
        return needs_scalar(copy->options);
    } else {
        node_assign(arena, field, node_clone(arena, copy->value), copy->writer);
        field->style &= ~STYLE_OF_KEY;
        TRY(render_count_copy(copy->render, field));
    }
    if (copy->is_secret)
        node_mark_secret(field);
    value_share(arena, field);
    return NULL;
}

static Error *set_fields(const Copy *copy, const PathWalk *walk, const char *delimiter) {
    size_t made = 0;
    VECTOR_EACH (Node, field, &walk->found) {
        bool is_new = made < walk->made.count && walk->made.items[made] == field;
        made += is_new;
        TRY(set_field(copy, field, is_new, delimiter));
    }
    return NULL;
}

/* The path goes on into the JSON or YAML that a string holds. */
static Error *copy_into_string(PathWalk *outer, Node *string, const Path *rest) {
    Copy *copy = outer->context;
    Node *document = NULL;
    TRY(embedded_read(outer->arena, string, &document));
    PathWalk walk = {.arena = outer->arena, .create = outer->create, .strict = true};
    TRY(path_walk(&walk, document, rest));
    if (walk.found.count == 0)
        return error_new(ERROR_INVALID, "the text in that string has no such field");
    TRY(set_fields(copy, &walk, ""));
    TRY(embedded_write(outer->arena, string, document, copy->writer));
    if (node_holds_secret(document))
        node_mark_secret(string);
    copy->entered_string = true;
    return NULL;
}

static Error *copy_to_path(Copy *copy, const Resource *target, const Path *path) {
    Render *render = copy->render;
    PathWalk walk = {.arena = render->arena,
                     .writer = copy->writer,
                     .create = node_bool(node_find(copy->options, "create"), false),
                     .strict = true,
                     .spare_nulls = true,
                     .enter_string = copy_into_string,
                     .context = copy};
    copy->entered_string = false;
    Error *error = path_walk(&walk, target->root, path);
    if (error)
        return error_locate(
            error_wrap(error, "cannot set %s in %s", path->text, resource_describe(render, target)),
            copy->writer);
    if (walk.met_null)
        render_warn(render, copy->writer, "%s is not set in %s, because a field on the way is null",
                    path->text, resource_describe(render, target));
    bool nothing_to_do =
        copy->entered_string || walk.met_null || (walk.create && walk.met_no_items);
    if (walk.found.count > 0 || nothing_to_do)
        return set_fields(copy, &walk, NODE_TEXT(copy->options, "delimiter"));
    error = error_at(copy->writer, "the target %s (%s) has no field %s",
                     resource_describe(render, target), render_place(render, &target->root->origin),
                     path->text);
    return error_hint(error, "Set `options: {create: true}` to add it, or `reject` the object.");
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
    Selector *selector = NULL;
    TRY(selector_parse(arena, node_find(target, "select"), &selector));
    Vector rejections = {0};
    NODE_EACH (reject, node_find(target, "reject")) {
        Selector *rejection = NULL;
        TRY(selector_parse(arena, reject, &rejection));
        vector_push(arena, &rejections, rejection);
    }
    AUTO_VECTOR Vector candidates = {0};
    resource_set_candidates(set, selector_clue(selector), &candidates);
    VECTOR_EACH (Resource, resource, &candidates)
        if (selector_matches_any_id(selector, resource) &&
            selector_matches_pairs(selector, resource->root) && !is_rejected(&rejections, resource))
            vector_push(NULL, out, resource);
    return NULL;
}

static Error *copy_to_target(ResourceSet *set, Copy *copy, const Node *target) {
    AUTO_VECTOR Vector resources = {0};
    TRY(select_targets(set, target, &resources));
    if (resources.count == 0)
        return NULL;
    Arena *arena = set->render->arena;
    const Node *texts = node_find(target, "fieldPaths");
    size_t count = node_count(texts) > 0 ? node_count(texts) : 1;
    Path *paths = ARENA_ARRAY(arena, Path, count);
    for (size_t i = 0; i < count; i++) {
        const Node *text = node_at(texts, i);
        TRY(error_locate(
            path_parse(arena, text ? text->text : default_path, PATH_PATTERNS, &paths[i]),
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
    return NULL;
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
    return NULL;
}
