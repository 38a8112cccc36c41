/* yaml_read.c: builds trees from libyaml's events. */
#include <string.h>

#include "transform/base/text.h"
#include "transform/tree/dialect.h"
#include "transform/tree/expansion.h"
#include "transform/tree/yaml_events.h"

enum {
    EXPANSION_ALLOWANCE = 1024 * 1024,
    EXPANSION_FACTOR = 100,
    MENDING_BUDGET = 16 * 1024 * 1024, /* Bytes. Each mend reads the text again. */
};

/* How much a subtree holds once its aliases are expanded. */
typedef struct {
    double bytes; /* A bomb overflows any integer. */
    int height;
} Extent;

typedef struct {
    Node *node; /* nullptr while the anchored value is still being read. */
    Extent extent;
} Anchor;

typedef struct {
    Arena *arena;
    unsigned flags;
    YamlEvents events;
    Map anchors;
    Vector expansions;
    /* Only if the text has "\/" somewhere: the part from `rest_mark` on. */
    const char *rest;
    yaml_mark_t rest_mark;
    int flow_depth;
} Reader;

static Origin locate_event(const Reader *reader) {
    return yaml_events_locate(&reader->events, reader->events.event.start_mark);
}

static Error *advance(Reader *reader) {
    return yaml_events_next(&reader->events);
}

static void type_plain_scalar(const Reader *reader, Node *node) {
    scalar_type_as_written(node, reader->flags & YAML_1_1_BOOLEANS);
    if (reader->flags & YAML_AS_WRITTEN)
        return;
    node->style = 0;
    if (node->kind == NODE_BOOL || node->kind == NODE_NULL) {
        node->text = node->kind == NODE_NULL      ? "null"
                     : scalar_is_true(node->text) ? "true"
                                                  : "false";
        node->length = (uint32_t)strlen(node->text);
    }
}

/* kustomize refuses these two, which libyaml reads. */
static Error *check_dialect(Reader *reader, const Node *node) {
    const yaml_event_t *event = &reader->events.event;
    yaml_scalar_style_t style = event->data.scalar.style;
    if (style == YAML_PLAIN_SCALAR_STYLE && reader->flow_depth > 0 && strchr(node->text, '?'))
        return error_at(&node->origin,
                        "invalid YAML: text with \"?\" needs quotes inside brackets");
    if (!reader->rest || style != YAML_DOUBLE_QUOTED_SCALAR_STYLE)
        return nullptr;
    const char *end = (const char *)reader->events.parser.input.string.end;
    reader->rest += dialect_offset(
        reader->rest, (size_t)(end - reader->rest), event->start_mark.line - reader->rest_mark.line,
        event->start_mark.column -
            (event->start_mark.line == reader->rest_mark.line ? reader->rest_mark.column : 0));
    reader->rest_mark = event->start_mark;
    if (dialect_escapes_slash(reader->rest, (size_t)(end - reader->rest)))
        return error_at(&node->origin, "invalid YAML: write \"/\" without a backslash");
    return nullptr;
}

static Error *read_scalar(Reader *reader, Node *node) {
    const yaml_event_t *event = &reader->events.event;
    const char *tag = (const char *)event->data.scalar.tag;
    yaml_events_read_scalar(reader->arena, event, node);
    if (!node->style && (!tag || text_equal(tag, "!")))
        type_plain_scalar(reader, node);
    if (reader->flags & YAML_AS_WRITTEN)
        TRY(check_dialect(reader, node));
    return tag ? scalar_apply_tag(reader->arena, node, tag) : nullptr;
}

static void defer(Reader *reader, Expansion expansion) {
    Expansion *kept = ARENA_NEW(reader->arena, Expansion);
    *kept = expansion;
    vector_push(reader->arena, &reader->expansions, kept);
}

static Error *find_anchor(const Reader *reader, const Origin *origin, Anchor *out_anchor) {
    const Anchor *anchor =
        map_get(&reader->anchors, (const char *)reader->events.event.data.alias.anchor);
    /* The name stays out of the message: it may be a password that starts with a star. */
    if (!anchor)
        return error_at(origin, "the alias names no anchor earlier in this document");
    if (!anchor->node)
        return error_at(origin, "the alias refers to the value that contains it");
    *out_anchor = *anchor;
    return nullptr;
}

static Anchor *open_anchor(Reader *reader) {
    /* Scalars, lists and maps all keep their anchor first. */
    const char *name = (const char *)reader->events.event.data.scalar.anchor;
    if (!name)
        return nullptr;
    Anchor *anchor = ARENA_NEW(reader->arena, Anchor);
    map_put(reader->arena, &reader->anchors, arena_strdup(reader->arena, name), anchor);
    return anchor;
}

static Error *read_value(Reader *reader, Node *node, int depth, Extent *extent);

static Error *read_child(Reader *reader, Node *child, int depth, Extent *parent) {
    Extent extent = {};
    TRY(read_value(reader, child, depth + 1, &extent));
    parent->bytes += extent.bytes;
    if (parent->height <= extent.height)
        parent->height = extent.height + 1;
    return nullptr;
}

static Error *read_list(Reader *reader, Node *list, int depth, Extent *extent) {
    for (;;) {
        TRY(advance(reader));
        if (reader->events.event.type == YAML_SEQUENCE_END_EVENT)
            return nullptr;
        Node *item = ARENA_NEW(reader->arena, Node);
        item->origin = locate_event(reader);
        TRY(read_child(reader, item, depth, extent));
        node_append(reader->arena, list, item);
    }
}

static Error *read_key(Reader *reader, Node *key) {
    key->origin = locate_event(reader);
    if (reader->events.event.type == YAML_ALIAS_EVENT) {
        Anchor anchor = {.node = key};
        TRY(find_anchor(reader, &key->origin, &anchor));
        Origin origin = key->origin;
        *key = *anchor.node;
        key->origin = origin;
    } else if (reader->events.event.type == YAML_SCALAR_EVENT) {
        Anchor *anchor = open_anchor(reader);
        TRY(read_scalar(reader, key));
        if (anchor)
            *anchor = (Anchor){node_clone(reader->arena, key), {.bytes = key->length}};
    } else {
        key->kind = NODE_MAP;
    }
    if (key->kind >= NODE_MAP)
        return error_hint(error_at(&key->origin, "a key must be a scalar"),
                          "A value that starts with \"{{\" needs quotes.");
    if (strlen(key->text) != key->length)
        return error_at(&key->origin, "a key cannot hold a NUL character");
    return nullptr;
}

static Error *repeated_key(const Node *first, const Node *second) {
    return error_at(&second->origin, "the key \"%s\" is repeated; line %u has it too", second->key,
                    first->origin.line);
}

static bool is_map_or_null(const Node *node) {
    return node_is_map(node) || node->kind == NODE_NULL;
}

/* kustomize joins two blocks of an object's own annotations when it next rewrites them, and the
 * first wins. Until then they count as a repeated key. */
static Error *join_annotations(Reader *reader, Node *first, const Node *second, bool is_at_top) {
    /* An alias may stand for either block, or for a part of one. */
    if (!is_map_or_null(first) || !is_map_or_null(second) || reader->anchors.count > 0)
        return repeated_key(first, second);
    bool stays_repeated = !is_at_top || (node_count(first) > 0 && node_count(second) > 0);
    if (!node_is_map(first))
        node_assign(reader->arena, first, node_new(reader->arena, NODE_MAP, nullptr), nullptr);
    if (stays_repeated) {
        first->style |= STYLE_REPEATED_KEY;
        node_record_writer(reader->arena, first, &second->origin);
    }
    NODE_EACH (pair, second)
        if (!node_find(first, pair->key))
            node_add(reader->arena, first, node_clone(reader->arena, pair));
    return nullptr;
}

static Error *add_entry(Reader *reader, Node *map, int depth, Node *value) {
    Node *first = node_find(map, value->key);
    if (first && (reader->flags & YAML_LAST_KEY_WINS)) {
        node_remove(first);
    } else if (first && (reader->flags & YAML_AS_WRITTEN)) {
        if (text_equal(map->key, "metadata") && text_equal(first->key, "annotations"))
            return join_annotations(reader, first, value, depth == 1);
        /* kustomize sees the first of a repeated key, but the last among annotations. */
        if (text_equal(map->key, "annotations") && node_is_scalar(value) && node_is_scalar(first))
            node_assign(reader->arena, first, value, nullptr);
        first->style |= STYLE_REPEATED_KEY;
        node_record_writer(reader->arena, first, &value->origin);
        return nullptr;
    } else if (first) {
        return repeated_key(first, value);
    }
    node_add(reader->arena, map, value);
    return nullptr;
}

static Error *read_entry(Reader *reader, Node *map, int depth, Extent *extent, Node **merged) {
    Node key = {};
    TRY(read_key(reader, &key));
    TRY(advance(reader));
    Node *value = ARENA_NEW(reader->arena, Node);
    value->origin = key.origin;
    value->key = key.text;
    extent->bytes += key.length + 1;
    TRY(read_child(reader, value, depth, extent));
    bool is_merge = key.length == 2 && text_equal(key.text, "<<");
    if (is_merge && key.style && (reader->flags & YAML_AS_WRITTEN))
        return nullptr; /* kustomize drops it with the real ones. */
    if (is_merge && !key.style) {
        if (*merged)
            return error_at(&key.origin, "the key \"<<\" is repeated; give it a list instead");
        *merged = value;
        return nullptr;
    }
    if ((reader->flags & YAML_AS_WRITTEN) &&
        (key.kind != NODE_STRING || key.style == STYLE_TIMESTAMP))
        value->style |= STYLE_ODD_KEY;
    return add_entry(reader, map, depth, value);
}

static Error *read_map(Reader *reader, Node *map, int depth, Extent *extent) {
    Node *merged = nullptr;
    for (;;) {
        TRY(advance(reader));
        if (reader->events.event.type == YAML_MAPPING_END_EVENT)
            break;
        TRY(read_entry(reader, map, depth, extent, &merged));
    }
    if (merged)
        defer(reader, (Expansion){.node = map, .source = merged, .is_merge = true});
    return nullptr;
}

static Error *read_collection(Reader *reader, Node *node, int depth, Extent *extent) {
    yaml_events_read_collection(&reader->events.event, node);
    bool is_flow = node->style & STYLE_FLOW;
    *extent = (Extent){.bytes = 2, .height = 1};
    reader->flow_depth += is_flow;
    TRY((node->kind == NODE_MAP ? read_map : read_list)(reader, node, depth, extent));
    reader->flow_depth -= is_flow;
    return nullptr;
}

static Error *read_alias(Reader *reader, Node *node, int depth, Extent *extent) {
    Anchor anchor = {};
    TRY(find_anchor(reader, &node->origin, &anchor));
    *extent = anchor.extent;
    if (depth + extent->height > YAML_DEPTH_LIMIT)
        return yaml_events_too_deep(node);
    node->kind = NODE_MAP;
    defer(reader, (Expansion){.node = node, .source = anchor.node});
    return nullptr;
}

/* Fills in `node`, which has `depth` ancestors, from the current event on. */
static Error *read_value(Reader *reader, Node *node, int depth, Extent *extent) {
    yaml_event_type_t type = reader->events.event.type;
    if (type == YAML_ALIAS_EVENT)
        return read_alias(reader, node, depth, extent);
    Anchor *anchor = open_anchor(reader);
    if (type == YAML_SCALAR_EVENT) {
        TRY(read_scalar(reader, node));
        extent->bytes = node->length + 2;
    } else if (depth >= YAML_DEPTH_LIMIT) {
        return yaml_events_too_deep(node);
    } else {
        TRY(read_collection(reader, node, depth, extent));
    }
    if (anchor)
        *anchor = (Anchor){node, *extent};
    return nullptr;
}

static Error *read_document(Reader *reader, Vector *out_documents) {
    reader->anchors = (Map){};
    reader->expansions = (Vector){};
    TRY(advance(reader));
    size_t start = reader->events.event.start_mark.index;
    Node *root = ARENA_NEW(reader->arena, Node);
    root->origin = locate_event(reader);
    Extent extent = {};
    TRY(read_value(reader, root, 0, &extent));
    double written = (double)(reader->events.event.end_mark.index - start);
    if (extent.bytes > EXPANSION_ALLOWANCE && extent.bytes > written * EXPANSION_FACTOR)
        return error_at(&root->origin, "aliases expand the document over the limit of %d-fold",
                        EXPANSION_FACTOR);
    VECTOR_EACH (Expansion, expansion, &reader->expansions)
        TRY(expansion_apply(reader->arena, expansion));
    if (!(reader->flags & YAML_AS_WRITTEN))
        TRY(yaml_resolve(reader->arena, root, RESOLVE_ONLY));
    if (root->kind != NODE_NULL)
        vector_push(reader->arena, out_documents, root);
    return advance(reader);
}

static void close_reader(Reader *reader) {
    yaml_events_close(&reader->events);
}

static Error *read_stream(Reader *reader, const char *text, size_t length, Vector *out_documents) {
    if (dialect_may_escape_slash(text, length))
        reader->rest = text;
    do {
        TRY(advance(reader));
        if (reader->events.event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        TRY(read_document(reader, out_documents));
        if (reader->flags & YAML_FIRST_DOCUMENT)
            break;
    } while (reader->events.event.type != YAML_STREAM_END_EVENT);
    return nullptr;
}

Error *yaml_parse_at(Arena *arena, const Origin *start, const char *text, size_t length,
                     unsigned flags, Vector *out_documents) {
    if (length == 0)
        return nullptr;
    TRY(yaml_events_check(start, text, length));
    AUTO_BUFFER Buffer mended = {};
    size_t count = out_documents->count;
    for (size_t spent = 0;; spent += length, text = mended.data, length = mended.length) {
        CLEANUP(close_reader) Reader reader = {.arena = arena, .flags = flags};
        yaml_events_open(&reader.events, start, text, length);
        Error *error = read_stream(&reader, text, length, out_documents);
        if (reader.events.parser.error != YAML_SCANNER_ERROR || spent > MENDING_BUDGET)
            return error;
        if (mended.length == 0)
            buffer_append(&mended, text, length);
        yaml_mark_t stop = reader.events.parser.problem_mark;
        if (!dialect_mend(&mended, dialect_offset(text, length, stop.line, stop.column)))
            return error;
        error_free(error);
        out_documents->count = count;
    }
}

Error *yaml_parse(Arena *arena, const char *file, const char *text, size_t length, unsigned flags,
                  Vector *out_documents) {
    Origin start = {.file = file, .step = "resources", .line = 1, .column = 1};
    return yaml_parse_at(arena, &start, text, length, flags, out_documents);
}

Error *yaml_parse_one(Arena *arena, const char *file, const char *text, size_t length,
                      unsigned flags, Node **out_root) {
    Vector documents = {};
    TRY(yaml_parse(arena, file, text, length, flags, &documents));
    if (documents.count > 1)
        return error_at(&((Node *)documents.items[1])->origin, "only one document is expected");
    *out_root = documents.count > 0
                    ? documents.items[0]
                    : node_new(arena, NODE_NULL, &(Origin){.file = file, .line = 1, .column = 1});
    return nullptr;
}
