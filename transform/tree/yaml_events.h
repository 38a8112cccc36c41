/* yaml_events.h: libyaml's parser, with our origins and errors. */
#pragma once

#include <yaml.h>

#include "transform/tree/scalar.h"
#include "transform/tree/yaml.h"

typedef struct {
    Origin start;
    yaml_parser_t parser;
    yaml_event_t event;
} YamlEvents;

/* Refuses a text over which libyaml would take quadratic time. */
[[nodiscard]] Error *yaml_events_check(const Origin *start, const char *text, size_t length);
/* `events` must be zeroed. The text is borrowed. */
void yaml_events_open(YamlEvents *events, const Origin *start, const char *text, size_t length);
void yaml_events_close(YamlEvents *events);
[[nodiscard]] Error *yaml_events_next(YamlEvents *events);
Error *yaml_events_too_deep(const Node *node);

/* These three run for every node. */

static inline Origin yaml_events_locate(const YamlEvents *events, yaml_mark_t mark) {
    Origin origin = events->start;
    origin.line += (uint32_t)mark.line;
    origin.column += (uint32_t)mark.column;
    return origin;
}

/* Makes `node` a string with the event's text and style. */
static inline void yaml_events_read_scalar(Arena *arena, const yaml_event_t *event, Node *node) {
    static const uint8_t styles[] = {
        [YAML_SINGLE_QUOTED_SCALAR_STYLE] = STYLE_QUOTED | STYLE_SOFT,
        [YAML_DOUBLE_QUOTED_SCALAR_STYLE] = STYLE_QUOTED,
        [YAML_LITERAL_SCALAR_STYLE] = STYLE_QUOTED | STYLE_BLOCK,
        [YAML_FOLDED_SCALAR_STYLE] = STYLE_QUOTED | STYLE_BLOCK | STYLE_SOFT,
    };
    node->kind = NODE_STRING;
    node->length = (uint32_t)event->data.scalar.length;
    node->text = arena_copy(arena, event->data.scalar.value, node->length);
    node->style = styles[event->data.scalar.style];
}

/* Gives `node` the kind and style of the map or list that the event starts. */
static inline void yaml_events_read_collection(const yaml_event_t *event, Node *node) {
    bool is_map = event->type == YAML_MAPPING_START_EVENT;
    bool is_flow = is_map ? event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE
                          : event->data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
    node->kind = is_map ? NODE_MAP : NODE_LIST;
    node->style = is_flow ? STYLE_FLOW : 0;
}
