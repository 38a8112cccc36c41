#include "transform/tree/remarks.h"

#include <string.h>

#include "transform/base/buffer.h"
#include "transform/tree/dialect.h"
#include "transform/tree/yaml.h"

/* A run of comment lines. It goes to the first node that starts at or after `due`. */
typedef struct {
    Comments text;
    yaml_mark_t start;
    yaml_mark_t due;
} Remark;

/* The token before a stretch of comments and blank lines. */
typedef struct {
    yaml_token_type_t type;
    yaml_scalar_style_t style;
    yaml_mark_t start;
    yaml_mark_t end;
    size_t indent; /* Of the block that it is in. */
} Before;

typedef struct {
    Remarks *remarks;
    Vector lines;
    Before before;

    Buffer run; /* The comment lines that are not yet a remark. */
    yaml_mark_t run_start;
    yaml_mark_t owner; /* Where a run that belongs below something is due. */
    bool was_split;
} Finder;

static bool is_before(yaml_mark_t left, yaml_mark_t right) {
    return left.line != right.line ? left.line < right.line : left.column < right.column;
}

static void add_remark(Finder *finder, Remark remark) {
    Remark *kept = ARENA_NEW(finder->remarks->arena, Remark);
    *kept = remark;
    vector_push(finder->remarks->arena, &finder->remarks->all, kept);
}

static const char *text_at(const Finder *finder, yaml_mark_t mark) {
    if (mark.line >= finder->lines.count)
        return "";
    const char *line = finder->lines.items[mark.line];
    return line + dialect_offset(line, strcspn(line, "\n"), 0, mark.column);
}

static bool is_block_scalar(const Before *token) {
    return token->type == YAML_SCALAR_TOKEN && token->style >= YAML_LITERAL_SCALAR_STYLE;
}

static void start_or_extend_run(Finder *finder, const char *comment, yaml_mark_t mark) {
    if (finder->run.length == 0)
        finder->run_start = mark;
    else
        buffer_append_char(&finder->run, '\n');
    buffer_append(&finder->run, comment, strcspn(comment, "\r\n"));
}

static const char *take_run(Finder *finder) {
    const char *text = arena_copy(finder->remarks->arena, finder->run.data, finder->run.length);
    buffer_set_length(&finder->run, 0);
    return text;
}

static void end_run_below(Finder *finder, yaml_mark_t here) {
    add_remark(finder, (Remark){{.below = take_run(finder)}, finder->run_start, finder->owner});
    finder->owner = here;
    finder->was_split = true;
}

/* A comment beside a dash is the start of the item's own. Returns whether there was another. */
static bool find_beside(Finder *finder, yaml_mark_t key_start) {
    const Before *before = &finder->before;
    const char *at = text_at(finder, is_block_scalar(before) ? before->start : before->end);
    at += strspn(at, is_block_scalar(before) ? "|>+-123456789 \t" : " \t");
    if (*at != '#' || before->type == YAML_STREAM_START_TOKEN)
        return false;
    start_or_extend_run(finder, at, before->end);
    if (before->type == YAML_BLOCK_ENTRY_TOKEN)
        return false;
    bool is_of_key = before->type == YAML_VALUE_TOKEN || before->type == YAML_FLOW_ENTRY_TOKEN;
    add_remark(
        finder,
        (Remark){{.beside = take_run(finder)}, before->end, is_of_key ? key_start : before->start});
    return true;
}

static bool is_blank(const char *line) {
    return strchr("\r\n", line[strspn(line, " \t")]);
}

/* The first blank line ends a run that clings to the text above, or that is indented less. */
static void meet_first_blank(Finder *finder, size_t clinging_line, yaml_mark_t here) {
    bool is_outdented = finder->run_start.column < finder->before.indent;
    bool clings = finder->run_start.line - finder->was_split == clinging_line &&
                  finder->before.type != YAML_VALUE_TOKEN;
    if (is_outdented)
        finder->owner = finder->run_start;
    if (is_outdented || clings)
        end_run_below(finder, here);
}

static void meet_text(Finder *finder, yaml_mark_t here) {
    if (finder->run.length > 0 && here.column < finder->before.indent &&
        here.column != finder->run_start.column)
        end_run_below(finder, here);
}

/* The first line after the text of the token. That of a block scalar ends after its blank lines. */
static size_t line_after(const Finder *finder) {
    const Before *before = &finder->before;
    if (!is_block_scalar(before))
        return before->end.line + (before->type != YAML_STREAM_START_TOKEN);
    size_t line = before->end.line + (before->end.column > 0);
    while (line > before->start.line + 1 &&
           is_blank(text_at(finder, (yaml_mark_t){.line = line - 1})))
        line--;
    return line;
}

static void find_lines(Finder *finder, const yaml_token_t *next, bool may_cling) {
    size_t first = line_after(finder);
    bool is_end = next->type == YAML_STREAM_END_TOKEN;
    bool seen_blank = false;
    bool after_comment = finder->run.length > 0;
    for (size_t number = first; number < next->start_mark.line + is_end; number++) {
        yaml_mark_t here = {.line = number};
        const char *line = text_at(finder, here);
        here.column = strspn(line, " \t");
        bool is_comment = line[here.column] == '#';
        if (is_comment) {
            meet_text(finder, here);
            start_or_extend_run(finder, line + here.column, here);
            after_comment = true;
        }
        /* Go's reader takes the two characters of CRLF after a comment for two breaks. */
        if (is_comment && line[strcspn(line, "\r\n")] != '\r')
            continue;
        if (after_comment && !seen_blank)
            meet_first_blank(finder, may_cling ? first : SIZE_MAX,
                             (yaml_mark_t){.line = number + 1});
        if (after_comment && finder->run.length > 0 && *line)
            buffer_append_char(&finder->run, '\n');
        seen_blank = true;
        after_comment = false;
    }
}

static bool closes_brackets(const yaml_token_t *token) {
    return token->type == YAML_FLOW_SEQUENCE_END_TOKEN ||
           token->type == YAML_FLOW_MAPPING_END_TOKEN;
}

/* Finds the comments between the last token and `next`. */
static void find_between(Finder *finder, yaml_mark_t key_start, const yaml_token_t *next) {
    const Before *before = &finder->before;
    if (before->type != YAML_STREAM_START_TOKEN && next->start_mark.line == before->start.line)
        return;
    finder->owner = before->type == YAML_FLOW_ENTRY_TOKEN ? key_start : before->start;
    finder->was_split = false;
    bool has_beside = find_beside(finder, key_start);
    /* Nothing clings to the first line, unless it ends in plain text. */
    bool is_plain = before->type == YAML_SCALAR_TOKEN && before->style == YAML_PLAIN_SCALAR_STYLE;
    find_lines(finder, next, before->end.line > 0 || (is_plain && !has_beside));
    if (closes_brackets(next) && finder->run.length > 0)
        end_run_below(finder, next->start_mark);
    if (next->type != YAML_STREAM_END_TOKEN)
        meet_text(finder, next->start_mark);
    if (finder->run.length > 0)
        add_remark(finder,
                   (Remark){{.above = take_run(finder)}, finder->run_start, next->start_mark});
}

static void scan(Finder *finder, yaml_parser_t *parser) {
    size_t indents[YAML_DEPTH_LIMIT + 1] = {};
    size_t depth = 0;
    yaml_mark_t key_start = {};
    yaml_token_t token;
    while (depth < YAML_DEPTH_LIMIT && parser->flow_level <= YAML_DEPTH_LIMIT &&
           yaml_parser_scan(parser, &token) && token.type != YAML_NO_TOKEN) {
        if (token.type == YAML_BLOCK_MAPPING_START_TOKEN ||
            token.type == YAML_BLOCK_SEQUENCE_START_TOKEN) {
            indents[++depth] = token.start_mark.column;
        } else if (token.type == YAML_BLOCK_END_TOKEN) {
            depth--;
        } else if (token.type != YAML_KEY_TOKEN && token.type != YAML_STREAM_START_TOKEN) {
            find_between(finder, key_start, &token);
            key_start = finder->before.start;
            finder->before = (Before){token.type, token.data.scalar.style, token.start_mark,
                                      token.end_mark, indents[depth]};
        }
        yaml_token_delete(&token);
    }
}

/* Numbers the lines as libyaml does, in a copy in which each ends with "\n". */
static void split_lines(Arena *arena, const char *text, size_t length, Vector *out_lines) {
    char *end = arena_alloc(arena, length + 1);
    vector_push(arena, out_lines, end);
    for (const char *at = text; at < text + length;) {
        size_t rare = dialect_rare_break(at);
        *end = rare ? '\n' : *at;
        at += rare ? rare : 1;
        if (*end++ == '\n')
            vector_push(arena, out_lines, end);
    }
    *end = '\0';
}

Remarks remarks_find(Arena *arena, const char *text, size_t length) {
    Remarks remarks = {.arena = arena};
    if (!memchr(text, '#', length))
        return remarks;
    Finder finder = {.remarks = &remarks, .before.type = YAML_STREAM_START_TOKEN};
    split_lines(arena, text, length, &finder.lines);
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser))
        out_of_memory();
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, length);
    scan(&finder, &parser);
    yaml_parser_delete(&parser);
    buffer_clear(&finder.run);
    return remarks;
}

static void add_lines(Buffer *lines, const char *more) {
    if (more)
        buffer_format(lines, "\n%s", more);
}

static void add_to_waiting(Arena *arena, const char **waiting, const Buffer *lines) {
    if (lines->length == 0)
        return;
    const char *first_line = lines->data + strlen("\n");
    *waiting =
        *waiting ? ARENA_JOIN(arena, *waiting, lines->data) : arena_strdup(arena, first_line);
}

static void release(Remarks *remarks, yaml_mark_t mark, bool spares_above) {
    AUTO_BUFFER Buffer above = {};
    AUTO_BUFFER Buffer beside = {};
    AUTO_BUFFER Buffer below = {};
    for (; remarks->next < remarks->all.count; remarks->next++) {
        const Remark *remark = remarks->all.items[remarks->next];
        if (is_before(mark, remark->due) || (spares_above && remark->text.above))
            break;
        add_lines(&above, remark->text.above);
        add_lines(&beside, remark->text.beside);
        add_lines(&below, remark->text.below);
    }
    add_to_waiting(remarks->arena, &remarks->waiting.above, &above);
    add_to_waiting(remarks->arena, &remarks->waiting.beside, &beside);
    add_to_waiting(remarks->arena, &remarks->waiting.below, &below);
}

void remarks_reach(Remarks *remarks, yaml_mark_t mark) {
    release(remarks, mark, false);
}

void remarks_close_block(Remarks *remarks, size_t column, yaml_mark_t mark) {
    for (size_t i = remarks->next; i < remarks->all.count; i++) {
        const Remark *remark = remarks->all.items[i];
        if (!is_before(remark->start, mark))
            return;
        if (remark->start.column == column) {
            release(remarks, remark->start, true);
            return;
        }
    }
}

Comments remarks_take(Remarks *remarks) {
    Comments taken = remarks->waiting;
    remarks->waiting = (Comments){};
    return taken;
}
