/* path.c: reads and writes the text of paths. */
#include "transform/tree/path.h"

#include <stdlib.h>
#include <string.h>

#include "transform/base/text.h"

typedef struct {
    Arena *arena;
    unsigned flags;
    const char *at;
    Path path;
} Parser;

static bool is_index(const char *text) {
    return *text && !text[strspn(text, "0123456789")];
}

static PathStep bare_step(const char *text) {
    if (is_index(text))
        return (PathStep){.kind = PATH_INDEX, .key = text, .index = strtoull(text, nullptr, 10)};
    return (PathStep){.kind = text_equal(text, "*") ? PATH_EVERY : PATH_KEY, .key = text};
}

/* Reads up to a character of `stops`. A backslash protects a character of `escapable`. */
static const char *read_until(Parser *parser, const char *stops, const char *escapable) {
    AUTO_BUFFER Buffer text = {};
    for (; *parser->at && !strchr(stops, *parser->at); parser->at++) {
        if (parser->at[0] == '\\' && parser->at[1] && strchr(escapable, parser->at[1]))
            parser->at++;
        buffer_append_char(&text, *parser->at);
    }
    return arena_copy(parser->arena, text.data, text.length);
}

static bool skip(Parser *parser, const char *text) {
    bool found = text_starts_with(parser->at, text);
    parser->at += found ? strlen(text) : 0;
    return found;
}

/* Returns nullptr if no quoted text is next. */
static const char *read_quoted(Parser *parser) {
    const char quote[] = {*parser->at, '\0'};
    if (!skip(parser, "'") && !skip(parser, "\""))
        return nullptr;
    const char *text = read_until(parser, quote, "\\'\"");
    return skip(parser, quote) ? text : nullptr;
}

/* The rest of ?(@.name=="app")] */
static bool read_filter(Parser *parser, PathStep *step) {
    skip(parser, ".");
    *step = (PathStep){.kind = PATH_MATCH, .key = read_until(parser, " =", "")};
    parser->at += strspn(parser->at, " ");
    if (!skip(parser, "=="))
        return false;
    parser->at += strspn(parser->at, " ");
    bool quoted = *parser->at == '"' || *parser->at == '\'';
    step->value = quoted ? read_quoted(parser) : read_until(parser, " )", "");
    parser->at += strspn(parser->at, " ");
    return step->value && skip(parser, ")]");
}

/* The bracket that ends a step. A value may hold brackets of its own: [name=web[0-9]]. */
static const char *find_closing_bracket(const char *text) {
    int depth = 0;
    for (; *text; text++) {
        if (*text == '[')
            depth++;
        else if (*text == ']' && (!text[1] || text[1] == '.' || (text[1] == '[' && depth == 0)))
            return text;
        else if (*text == ']' && depth > 0)
            depth--;
    }
    return nullptr;
}

static Error *read_brackets(Parser *parser, PathStep *step, bool *out_valid) {
    if (skip(parser, "?(@")) {
        *out_valid = read_filter(parser, step);
        return nullptr;
    }
    if (*parser->at == '\'' || *parser->at == '"') {
        *step = (PathStep){.kind = PATH_KEY, .key = read_quoted(parser)};
        *out_valid = step->key && skip(parser, "]");
        return nullptr;
    }
    const char *end = find_closing_bracket(parser->at);
    bool follows_dot = parser->at - parser->path.text > 1 && parser->at[-2] == '.';
    if (!end && follows_dot && (parser->flags & PATH_OPEN_END) && !strchr(parser->at, '='))
        end = strchr(parser->at, '\0');
    *out_valid = end != nullptr;
    if (!end)
        return nullptr;
    Parser inside = *parser;
    inside.at = arena_copy(parser->arena, parser->at, (size_t)(end - parser->at));
    parser->at = end + (*end == ']');
    *step = bare_step(read_until(&inside, "=", "."));
    if (!skip(&inside, "="))
        return nullptr;
    *step = (PathStep){.kind = PATH_MATCH, .key = step->key, .value = read_until(&inside, "", ".")};
    if (parser->flags & PATH_PATTERNS)
        return regex_compile(parser->arena, step->value, 0, &step->pattern);
    return nullptr;
}

/* Reads the text between two dots: a name, steps in brackets, or both. */
static Error *read_segment(Parser *parser) {
    Path *path = &parser->path;
    const char *start = parser->at;
    size_t first = path->count;
    if (*start != '[')
        path->steps[path->count++] = bare_step(read_until(parser, ".[", "."));
    bool valid = true;
    while (valid && skip(parser, "["))
        TRY(read_brackets(parser, &path->steps[path->count++], &valid));
    if (!valid || (*parser->at && *parser->at != '.')) {
        if (*start == '[')
            return error_new(ERROR_INVALID, "the path %s has an unclosed or malformed \"[\"",
                             path->text);
        parser->at = start;
        path->count = first;
        path->steps[path->count++] = bare_step(read_until(parser, ".", "."));
    }
    path->steps[first].spelling = arena_copy(parser->arena, start, (size_t)(parser->at - start));
    path->steps[first].spelling_steps = path->count - first;
    return nullptr;
}

Error *path_parse(Arena *arena, const char *text, unsigned flags, Path *out_path) {
    Parser parser = {.arena = arena, .flags = flags};
    size_t most_steps = 1;
    for (const char *at = text; *at; at++)
        most_steps += *at == '.' || *at == '[';
    parser.at = parser.path.text = arena_strdup(arena, text);
    parser.path.steps = ARENA_ARRAY(arena, PathStep, most_steps);
    if (text_starts_with(text, "$.") || text_starts_with(text, "$["))
        parser.at++;
    while (*parser.at)
        if (!skip(&parser, "."))
            TRY(read_segment(&parser));
    *out_path = parser.path;
    return nullptr;
}

static void append_separator(Buffer *path) {
    if (path->length > 0)
        buffer_append_char(path, '.');
}

void path_append_key(Buffer *path, const char *key) {
    append_separator(path);
    bool is_odd = !*key || strpbrk(key, "[]\\") || text_equal(key, "*") || text_equal(key, "$");
    if (!is_odd && !strchr(key, '.')) {
        buffer_append_text(path, key);
    } else if (!is_odd && !strpbrk(key, "='\"?")) {
        buffer_append_char(path, '[');
        buffer_append_text(path, key);
        buffer_append_char(path, ']');
    } else {
        buffer_append_text(path, "['");
        for (; *key; key++) {
            if (*key == '\'' || *key == '\\')
                buffer_append_char(path, '\\');
            buffer_append_char(path, *key);
        }
        buffer_append_text(path, "']");
    }
}

void path_append_index(Buffer *path, size_t index) {
    append_separator(path);
    buffer_format(path, "%zu", index);
}

void path_append_location(Buffer *path, const Node *node) {
    if (!node->parent)
        return;
    path_append_location(path, node->parent);
    const Node *name = node_find(node, "name");
    if (node_is_map(node->parent)) {
        path_append_key(path, node->flags & NODE_SECRET_KEY ? "(secret)" : node->key);
    } else if (node_text(name) && !node_holds_secret(name) && !strpbrk(name->text, "[]\\")) {
        append_separator(path);
        buffer_format(path, "[name=%s]", name->text);
    } else {
        path_append_index(path, node_position(node));
    }
}
