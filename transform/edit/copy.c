#include "transform/edit/copy.h"

#include <string.h>

#include "transform/base/text.h"
#include "transform/edit/bookkeeping.h"
#include "transform/edit/imprint.h"
#include "transform/edit/value.h"
#include "transform/tree/embedded.h"

/* One path in one object. */
typedef struct {
    const Copy *copy;
    const Resource *target;
    bool is_set;      /* In the text of a string. */
    bool is_lost;     /* kustomize finds a field, in a copy that it throws away. */
    Error *unset_why; /* Why a field in such text stays as it was. */
    Error *failure;   /* One that ends the build. */
} Attempt;

/* The start of a part of `text` between delimiters, or nullptr if there are too few. */
static const char *find_part(const char *text, const char *delimiter, int64_t index) {
    for (; text && index > 0; index--) {
        text = strstr(text, delimiter);
        text = text ? text + strlen(delimiter) : nullptr;
    }
    return index < 0 ? nullptr : text;
}

static size_t part_length(const char *part, const char *delimiter) {
    const char *end = strstr(part, delimiter);
    return end ? (size_t)(end - part) : strlen(part);
}

static Error *needs_scalar(const Node *options) {
    return error_at(&node_find(options, "delimiter")->origin,
                    "`delimiter` works on scalars only, not on maps or lists");
}

Error *copy_take_part(Copy *copy, const Node *options) {
    const char *delimiter = NODE_TEXT(options, "delimiter");
    if (!*delimiter)
        return nullptr;
    if (!node_is_scalar(copy->value))
        return needs_scalar(options);
    Arena *arena = copy->render->arena;
    const char *text =
        find_part(copy->value->text, delimiter, node_int(node_find(options, "index"), 0));
    if (!text)
        return error_at(&node_find(options, "delimiter")->origin,
                        "`index` is out of bounds: the value has no such part");
    Node *part = node_clone(arena, copy->value);
    node_set_scalar(arena, part, part->kind, text, part_length(text, delimiter), nullptr);
    copy->value = part;
    return nullptr;
}

static void splice(Buffer *out, const Copy *copy, const char *text, const char *delimiter) {
    const char *value = value_text(copy->value);
    int64_t index = node_int(node_find(copy->options, "index"), 0);
    const char *part = find_part(text, delimiter, index);
    if (index < 0)
        buffer_format(out, "%s%s%s", value, delimiter, text);
    else if (!part)
        buffer_format(out, "%s%s%s", text, delimiter, value);
    else
        buffer_format(out, "%.*s%s%s", (int)(part - text), text, value,
                      part + part_length(part, delimiter));
}

static void set_text(const Copy *copy, Node *field, const char *delimiter) {
    const char *text = value_text(copy->value);
    size_t length = node_is_scalar(copy->value) ? copy->value->length : 0;
    AUTO_BUFFER Buffer spliced = {};
    if (*delimiter) {
        splice(&spliced, copy, field->text, delimiter);
        text = buffer_text(&spliced);
        length = spliced.length;
    }
    node_set_scalar(copy->render->arena, field, field->kind, text, length, copy->writer);
}

/* A scalar keeps its type and takes only the text; anything else is replaced whole. */
static Error *set_field(const Copy *copy, Node *field, bool is_new, const char *delimiter) {
    Arena *arena = copy->render->arena;
    if (is_new ? node_is_scalar(copy->value) : node_is_scalar(field)) {
        if (is_new) {
            node_set_string(arena, field, "", nullptr);
            field->style = STYLE_UNTYPED;
        }
        set_text(copy, field, delimiter);
    } else if (*delimiter) {
        return needs_scalar(copy->options);
    } else {
        node_assign(arena, field, node_clone(arena, copy->value), copy->writer);
        field->style &= ~STYLE_OF_KEY;
    }
    TRY(render_count_copy(copy->render, field));
    if (copy->is_secret)
        node_mark_secret(field);
    value_share(arena, field);
    return nullptr;
}

static Error *set_fields(const Copy *copy, const PathWalk *walk, const char *delimiter) {
    /* The value may hold the new fields, which kustomize makes of its kind. */
    if (!node_is_scalar(copy->value)) {
        Arena *arena = copy->render->arena;
        VECTOR_EACH (Node, field, &walk->made)
            node_assign(arena, field, node_new(arena, copy->value->kind, &field->origin), nullptr);
    }
    size_t made = 0;
    VECTOR_EACH (Node, field, &walk->found) {
        bool is_new = made < walk->made.count && walk->made.items[made] == field;
        made += is_new;
        TRY(set_field(copy, field, is_new, delimiter));
    }
    return nullptr;
}

static bool has_wildcard(const Path *path) {
    for (size_t i = 0; i < path->count; i++)
        if (path->steps[i].kind == PATH_EVERY)
            return true;
    return false;
}

/* An error about the inside of a string may quote its keys, and the names of its items. */
static Error *hide_if_secret(const Attempt *attempt, const Node *string, Error *error) {
    if (!error || !(attempt->copy->is_secret || resource_field_is_secret(attempt->target, string)))
        return error;
    error_free(error);
    return error_new(ERROR_INVALID, "the text in the string does not fit the path or the value; it "
                                    "is secret, so no more is shown");
}

static Error *search_scalar(PathWalk *outer, Node *scalar, const Path *rest);

static PathWalk target_walk(Arena *arena, Attempt *attempt) {
    return (PathWalk){.arena = arena,
                      .writer = attempt->copy->writer,
                      .create = node_bool(node_find(attempt->copy->options, "create"), false),
                      .strict = true,
                      .enter_scalar = search_scalar,
                      .context = attempt};
}

/* Where kustomize cannot edit the text of a scalar, it still searches that text, and fails only if
 * the field is not there. */
static Error *search_text(PathWalk *outer, Node *scalar, const Path *rest) {
    AUTO_ARENA Arena arena = {};
    Attempt *attempt = outer->context;
    PathWalk walk = target_walk(&arena, attempt);
    Node *root = node_new(&arena, NODE_NULL, nullptr);
    bool is_null = scalar->kind == NODE_NULL;
    if (!is_null && !node_is_map(scalar->parent))
        return value_expected(scalar, "a map or a list");
    if (!is_null || (scalar->key && !(walk.create && has_wildcard(rest)))) {
        MarkupDocument document;
        TRY(embedded_read(&arena, scalar, &document));
        root = document.root->node;
    }
    TRY(path_walk(&walk, root, rest));
    attempt->is_lost |= walk.found.count > 0;
    outer->met_no_items |= walk.met_no_items;
    if (!attempt->unset_why && is_null)
        attempt->unset_why = error_new(ERROR_INVALID, "a field on the way is null");
    return nullptr;
}

static Error *search_scalar(PathWalk *outer, Node *scalar, const Path *rest) {
    return hide_if_secret(outer->context, scalar, search_text(outer, scalar, rest));
}

static Error *edit_text(Attempt *attempt, Node *string, const Path *rest) {
    AUTO_ARENA Arena arena = {};
    const Copy *copy = attempt->copy;
    MarkupDocument document;
    TRY(embedded_read(&arena, string, &document));
    Node *root = document.root->node;
    if (node_is_scalar(root))
        return nullptr;
    PathWalk walk = target_walk(&arena, attempt);
    TRY(path_walk(&walk, root, rest));
    if (walk.found.count == 0 && !attempt->is_lost)
        return nullptr;
    attempt->failure = set_fields(copy, &walk, "");
    if (attempt->failure)
        return nullptr;
    TRY(embedded_write(copy->render->arena, string, &document, copy->writer));
    attempt->failure = render_count_copy(copy->render, string);
    if (document.has_more)
        render_warn(copy->render, copy->writer,
                    "the string that this edits in %s loses all but its first document",
                    resource_describe(copy->render, attempt->target));
    if (copy->is_secret || node_holds_secret(root))
        node_mark_secret(string);
    value_share(copy->render->arena, string);
    attempt->is_set = true;
    return nullptr;
}

/* The path goes on into the JSON or YAML that a string holds. */
static Error *enter_text(PathWalk *walk, Node *string, const Path *rest) {
    Attempt *attempt = walk->context;
    Error *error = string->kind == NODE_NULL ? nullptr : edit_text(attempt, string, rest);
    if (error) {
        error_free(attempt->unset_why);
        attempt->unset_why = hide_if_secret(attempt, string, error);
    }
    return nullptr;
}

static void close_attempt(Attempt *attempt) {
    error_free(attempt->unset_why);
}

static void warn_of_lost_field(const Attempt *attempt, const Resource *target, const Path *path) {
    Render *render = attempt->copy->render;
    render_warn(render, attempt->copy->writer, "%s is not set in %s, because %s", path->text,
                resource_describe(render, target),
                attempt->unset_why
                    ? attempt->unset_why->message
                    : "a path into a string must name that one string, with no \"*\" or pattern");
}

static Error *lacks_field(const Copy *copy, const Resource *target, const Path *path) {
    Render *render = copy->render;
    Error *error = error_at(copy->writer, "the target %s (%s) has no field %s",
                            resource_describe(render, target),
                            render_place(render, &target->root->origin), path->text);
    return error_hint(error, "Set `options: {create: true}` to add it, or `reject` the object.");
}

Error *copy_to_path(const Copy *copy, Resource *target, const Path *path) {
    Render *render = copy->render;
    CLEANUP(close_attempt) Attempt attempt = {.copy = copy, .target = target};
    if (text_starts_with(path->text, "metadata"))
        bookkeeping_make_room(render, target, copy->writer);
    PathWalk to_string = {.arena = render->arena,
                          .strict = true,
                          .single = true,
                          .enter_scalar = enter_text,
                          .context = &attempt};
    error_free(path_walk(&to_string, target->root, path));
    TRY(attempt.failure);
    PathWalk walk = target_walk(render->arena, &attempt);
    Error *error = attempt.is_set ? nullptr : path_walk(&walk, target->root, path);
    if (error)
        return error_locate(
            error_wrap(error, "cannot set %s in %s", path->text, resource_describe(render, target)),
            copy->writer);
    if (attempt.is_lost)
        warn_of_lost_field(&attempt, target, path);
    else if (walk.found.count == 0 && !attempt.is_set && !(walk.create && walk.met_no_items))
        return lacks_field(copy, target, path);
    VECTOR_EACH (Node, field, &walk.found)
        if (!node_is_scalar(field) || !node_is_scalar(copy->value))
            imprint_obstruct(target, "a replacement of a map or a list");
    TRY(set_fields(copy, &walk, NODE_TEXT(copy->options, "delimiter")));
    if (walk.found.count == 1 && bookkeeping_is_in(target, walk.found.items[0])) {
        bookkeeping_forget(target);
        bookkeeping_read(render, target);
    }
    imprint_copied_to(render, target);
    return nullptr;
}
