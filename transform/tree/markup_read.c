/* markup_read.c: builds a tree and its markup from libyaml's events. */
#include <string.h>

#include "transform/base/text.h"
#include "transform/tree/markup.h"
#include "transform/tree/scalar.h"
#include "transform/tree/yaml_events.h"

typedef struct {
    Arena *arena;
    YamlEvents events;
    Remarks remarks;
} Reader;

static Error *read_markup(Reader *reader, int depth, Markup **out_markup);

static Comments take_comments(Reader *reader, yaml_mark_t mark) {
    remarks_reach(&reader->remarks, mark);
    return remarks_take(&reader->remarks);
}

static yaml_mark_t just_before(yaml_mark_t mark) {
    mark.column -= mark.column > 0;
    return mark;
}

static void read_scalar(Reader *reader, Markup *markup) {
    const yaml_event_t *event = &reader->events.event;
    Node *node = markup->node;
    yaml_events_read_scalar(reader->arena, event, node);
    markup->is_scalar = true;
    if (!node->style)
        scalar_type_as_written(node, false);
    /* A block ends where the next comment starts, so its own are those of its first line. */
    yaml_mark_t first_line = {.line = event->start_mark.line, .column = SIZE_MAX};
    if (node->style || node->length > 0)
        markup->comments = take_comments(
            reader, node->style & STYLE_BLOCK ? first_line : just_before(event->end_mark));
}

/* Comments below an entry belong to its key, even those that the next key brought. */
static void settle_comments_below(const Markup *map, Markup *entry) {
    Comments *of_key = &entry->key->comments;
    if (of_key->below && map->children.count > 0 && !(map->node->style & STYLE_FLOW)) {
        const Markup *previous = map->children.items[map->children.count - 1];
        previous->key->comments.below = TAKE(of_key->below);
    }
    if (!of_key->below)
        of_key->below = TAKE(entry->comments.below);
}

/* An item that is a block keeps the comments above its dash from its first scalar. */
static const char *take_above_item(Reader *reader) {
    const yaml_event_t *event = &reader->events.event;
    if (event->type != YAML_MAPPING_START_EVENT && event->type != YAML_SEQUENCE_START_EVENT)
        return nullptr;
    remarks_reach(&reader->remarks, just_before(event->start_mark));
    return TAKE(reader->remarks.waiting.above);
}

static Error *read_child(Reader *reader, Markup *parent, int depth) {
    Markup *key = nullptr;
    Markup *child = nullptr;
    if (node_is_map(parent->node)) {
        TRY(read_markup(reader, depth + 1, &key));
        TRY(yaml_events_next(&reader->events));
    }
    const char *above = key ? nullptr : take_above_item(reader);
    TRY(read_markup(reader, depth + 1, &child));
    child->comments.above = above ? above : child->comments.above;
    if (key) {
        child->key = key;
        child->node->key = key->is_scalar ? key->node->text : "";
        settle_comments_below(parent, child);
    }
    node_add(reader->arena, parent->node, child->node);
    vector_push(reader->arena, &parent->children, child);
    return nullptr;
}

static void read_closing_comments(Reader *reader, Markup *collection, size_t column) {
    yaml_mark_t end = reader->events.event.start_mark;
    bool is_flow = collection->node->style & STYLE_FLOW;
    if (is_flow)
        remarks_reach(&reader->remarks, end);
    else
        remarks_close_block(&reader->remarks, column, end);
    if (!is_flow && node_is_list(collection->node))
        return;
    Comments closing = remarks_take(&reader->remarks);
    collection->comments.beside = closing.beside;
    collection->comments.below = is_flow ? closing.below : nullptr;
    if (!is_flow && closing.below) {
        const Markup *last = collection->children.items[collection->children.count - 1];
        last->key->comments.below = closing.below;
    }
}

static Error *read_collection(Reader *reader, Markup *markup, int depth) {
    const yaml_event_t *event = &reader->events.event;
    if (depth >= YAML_DEPTH_LIMIT)
        return yaml_events_too_deep(markup->node);
    yaml_events_read_collection(event, markup->node);
    /* The event ends where a block starts, or after the dash of a list that is not indented. */
    size_t column = event->end_mark.column;
    if (markup->node->style & STYLE_FLOW)
        markup->comments = take_comments(reader, event->start_mark);
    for (;;) {
        TRY(yaml_events_next(&reader->events));
        if (event->type == YAML_SEQUENCE_END_EVENT || event->type == YAML_MAPPING_END_EVENT)
            break;
        TRY(read_child(reader, markup, depth));
    }
    read_closing_comments(reader, markup, column);
    return nullptr;
}

static Error *read_markup(Reader *reader, int depth, Markup **out_markup) {
    const yaml_event_t *event = &reader->events.event;
    Origin origin = yaml_events_locate(&reader->events, event->start_mark);
    Markup *markup = *out_markup = ARENA_NEW(reader->arena, Markup);
    markup->node = node_new(reader->arena, NODE_MAP, &origin);
    if (event->type == YAML_ALIAS_EVENT) {
        markup->alias = arena_strdup(reader->arena, (const char *)event->data.alias.anchor);
        markup->comments = take_comments(reader, event->start_mark);
        return nullptr;
    }
    /* Scalars, lists and maps all keep these two first. */
    markup->anchor = arena_strdup(reader->arena, (const char *)event->data.scalar.anchor);
    markup->tag = arena_strdup(reader->arena, (const char *)event->data.scalar.tag);
    if (event->type != YAML_SCALAR_EVENT)
        return read_collection(reader, markup, depth);
    read_scalar(reader, markup);
    return nullptr;
}

static void close_reader(Reader *reader) {
    yaml_events_close(&reader->events);
}

/* The comments at the top belong to the document, as far as their last blank line. */
static const char *take_preamble(Reader *reader, yaml_mark_t start) {
    remarks_reach(&reader->remarks, start);
    const char *lines = reader->remarks.waiting.above;
    const char *end = nullptr;
    for (const char *at = lines; at && (at = strchr(at, '\n')); at++)
        if (!at[1] || at[1] == '\n')
            end = at;
    if (!end)
        return nullptr;
    reader->remarks.waiting.above = end[1] && end[2] ? end + 2 : nullptr;
    return arena_copy(reader->arena, lines, (size_t)(end - lines));
}

/* Whether anything follows but empty documents. */
static bool finds_more(Reader *reader) {
    const yaml_event_t *event = &reader->events.event;
    for (;;) {
        AUTO_ERROR Error *error = yaml_events_next(&reader->events);
        if (error || event->type == YAML_MAPPING_START_EVENT ||
            event->type == YAML_SEQUENCE_START_EVENT)
            return true;
        if (event->type == YAML_SCALAR_EVENT && event->data.scalar.length > 0)
            return true;
        if (event->type == YAML_STREAM_END_EVENT)
            return false;
    }
}

Error *markup_read(Arena *arena, const char *file, const char *text, size_t length,
                   MarkupDocument *out_document) {
    Origin start = {.file = file, .line = 1, .column = 1};
    *out_document = (MarkupDocument){.file = file};
    TRY(yaml_events_check(&start, text, length));
    CLEANUP(close_reader)
    Reader reader = {.arena = arena, .remarks = remarks_find(arena, text, length)};
    yaml_events_open(&reader.events, &start, text, length);
    const yaml_event_t *event = &reader.events.event;
    TRY(yaml_events_next(&reader.events));
    TRY(yaml_events_next(&reader.events));
    if (event->type == YAML_STREAM_END_EVENT)
        return nullptr;
    if (event->data.document_start.implicit)
        out_document->comments.above = take_preamble(&reader, event->start_mark);
    TRY(yaml_events_next(&reader.events));
    TRY(read_markup(&reader, 0, &out_document->root));
    TRY(yaml_events_next(&reader.events));
    Comments last = take_comments(&reader, event->start_mark);
    out_document->comments.below = last.below ? last.below : last.above;
    out_document->has_more = finds_more(&reader);
    return nullptr;
}
