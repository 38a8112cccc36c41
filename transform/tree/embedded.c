#include "transform/tree/embedded.h"

#include <ctype.h>
#include <string.h>

#include "transform/tree/comments.h"
#include "transform/tree/json.h"
#include "transform/tree/scalar.h"

/* Marks the origins that count lines within the string. */
static const char embedded_file[] = "the text in the string";

Error *embedded_read(Arena *arena, const Node *string, Node **out_document) {
    Vector documents = {0};
    TRY(yaml_parse(arena, embedded_file, string->text, string->length, YAML_AS_WRITTEN,
                   &documents));
    if (documents.count == 0 || node_is_scalar(documents.items[0]))
        return error_new(ERROR_INVALID, "%s is neither a map nor a list",
                         string->key ? string->key : "the item");
    *out_document = documents.items[0];
    return NULL;
}

typedef struct {
    const char *rest; /* From the start of `line`. */
    uint32_t line;
    size_t block_indent; /* Lines indented this far are a block scalar's text. 0 outside one. */
    bool root_is_list;   /* A comment at its foot is always set apart. */
} Comments;

static const char *next_line(const char *text) {
    const char *end = strchrnul(text, '\n');
    return end + (*end == '\n');
}

/* Collects the comment lines before line `stop`. Only those at the top keep a blank line after
 * them; only those at the foot keep one before them, and their own indentation. */
static void take_comment_lines(Comments *comments, uint32_t stop, Buffer *out) {
    bool is_top = comments->line == 1;
    bool is_foot = stop == UINT32_MAX;
    bool after_blank = is_foot && comments->root_is_list;
    for (; comments->line < stop && *comments->rest; comments->line++) {
        const char *line = comments->rest;
        size_t indent = strspn(line, " ");
        bool in_block = comments->block_indent > 0 && indent >= comments->block_indent;
        const char *text = is_foot ? line : line + indent;
        if (line[indent] == '#' && !in_block)
            buffer_format(out, "%s%.*s\n", is_foot && after_blank ? "\n" : "",
                          (int)strcspn(text, "\r\n"), text);
        else if (is_top && line[indent] == '\n' && out->length > 0 && !after_blank)
            buffer_append_char(out, '\n');
        after_blank = line[indent] == '\n';
        comments->rest = next_line(line);
    }
}

static const char *find_trailing_comment(const char *line) {
    char quote = '\0';
    for (const char *at = line; *at && *at != '\n'; at++) {
        bool starts_word = at == line || strchr(" \t[{,", at[-1]);
        if (quote == '"' && *at == '\\' && at[1])
            at++;
        else if (*at == quote)
            quote = '\0';
        else if (!quote && starts_word && (*at == '"' || *at == '\''))
            quote = *at;
        else if (!quote && *at == '#' && at > line && isblank((uint8_t)at[-1]))
            return at;
    }
    return "";
}

static void keep_comments(void *context, const Node *node, Buffer *above, Buffer *beside) {
    Comments *comments = context;
    const Origin *origin = &node->origin;
    while (origin->earlier && origin->file != embedded_file)
        origin = origin->earlier;
    if (origin->file != embedded_file)
        return;
    if (origin->line >= comments->line) {
        take_comment_lines(comments, origin->line, above);
        const char *comment = find_trailing_comment(comments->rest);
        if (beside->length == 0)
            buffer_append(beside, comment, strcspn(comment, "\r\n"));
        comments->rest = next_line(comments->rest);
        comments->line++;
    }
    comments->block_indent = node->style & STYLE_BLOCK ? origin->column : 0;
}

Error *embedded_write(Arena *arena, Node *string, Node *document, const Origin *writer) {
    AUTO_BUFFER Buffer text = {0};
    char first = string->text[strspn(string->text, " \t\r\n")];
    if (first == '{' || first == '[') {
        bool was_indented = strchr(string->text, '\n') && strstr(string->text, "  ");
        TRY(yaml_resolve(arena, document));
        json_write(&text, document,
                   JSON_SORTED | JSON_ESCAPE_HTML | (was_indented ? JSON_PRETTY : 0));
    } else {
        Comments comments = {
            .rest = string->text, .line = 1, .root_is_list = node_is_list(document)};
        yaml_write_commented(&text, document, YAML_KEEP_ORDER | YAML_KEEP_STYLE, keep_comments,
                             &comments);
        take_comment_lines(&comments, UINT32_MAX, &text);
    }
    size_t length = text.length;
    while (length > 0 && isspace((uint8_t)text.data[length - 1]))
        length--;
    node_set_scalar(arena, string, NODE_STRING, text.data, length, writer);
    return NULL;
}
