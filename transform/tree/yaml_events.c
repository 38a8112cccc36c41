#include "transform/tree/yaml_events.h"

#include <string.h>

#include "transform/base/text.h"

enum {
    DIRECTIVE_LIMIT = 100,
};

Error *yaml_events_check(const Origin *start, const char *text, size_t length) {
    const char *end = text + length;
    int count = 0;
    for (const char *at = text; (at = memchr(at, '%', (size_t)(end - at))); at++) {
        bool starts_line = at == text || at[-1] == '\n' || at[-1] == '\r';
        if (starts_line && end - at > 4 && !memcmp(at, "%TAG", 4) && ++count > DIRECTIVE_LIMIT)
            return error_at(start, "more than %d %%TAG directives", DIRECTIVE_LIMIT);
    }
    return nullptr;
}

void yaml_events_open(YamlEvents *events, const Origin *start, const char *text, size_t length) {
    events->start = *start;
    if (!yaml_parser_initialize(&events->parser))
        out_of_memory();
    yaml_parser_set_input_string(&events->parser, (const unsigned char *)text, length);
}

void yaml_events_close(YamlEvents *events) {
    yaml_event_delete(&events->event);
    yaml_parser_delete(&events->parser);
}

static Error *syntax_error(const YamlEvents *events) {
    const yaml_parser_t *parser = &events->parser;
    if (parser->error == YAML_MEMORY_ERROR)
        out_of_memory();
    Origin origin = yaml_events_locate(events, parser->problem_mark);
    if (parser->error == YAML_READER_ERROR) {
        const char *text = (const char *)parser->input.string.start;
        const char *line = memrchr(text, '\n', parser->problem_offset);
        origin.line += text_count_lines(text, parser->problem_offset);
        origin.column += (uint32_t)(text + parser->problem_offset - (line ? line + 1 : text));
    }
    if (!parser->context)
        return error_at(&origin, "invalid YAML: %s", parser->problem);
    return error_at(&origin, "invalid YAML: %s (%s, from line %u)", parser->problem,
                    parser->context, yaml_events_locate(events, parser->context_mark).line);
}

Error *yaml_events_next(YamlEvents *events) {
    yaml_event_delete(&events->event);
    return yaml_parser_parse(&events->parser, &events->event) ? nullptr : syntax_error(events);
}

Error *yaml_events_too_deep(const Node *node) {
    return error_at(&node->origin, "nesting is over the limit of %d levels", YAML_DEPTH_LIMIT);
}
