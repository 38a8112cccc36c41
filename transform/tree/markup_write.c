/* markup_write.c: lays a document out as kustomize does. libyaml quotes the scalars. */
#include <string.h>

#include "transform/base/text.h"
#include "transform/tree/block_scalar.h"
#include "transform/tree/markup.h"
#include "transform/tree/scalar.h"
#include "transform/tree/yaml.h"

enum {
    STEP = 2,
    NO_INDENT = -1,
};

typedef struct {
    Buffer *out;
    const char *file;
    size_t line_start;
    bool has_text;    /* The line holds more than indentation and dashes. */
    int blank_before; /* A comment below an entry sets off the next line with its indentation. */
    Comments waiting; /* Each goes to the next place that can take it. */
    const char *beside_key;
    int flow_depth;
    const Node *edited_alias;
} Printer;

static int column_of(const Printer *printer) {
    return (int)(printer->out->length - printer->line_start);
}

static void break_line(Printer *printer) {
    buffer_append_char(printer->out, '\n');
    printer->line_start = printer->out->length;
    printer->has_text = false;
}

static void start_line(Printer *printer, int indent) {
    if (printer->has_text || column_of(printer) > indent)
        break_line(printer);
    if (printer->blank_before == indent)
        break_line(printer);
    printer->blank_before = NO_INDENT;
    buffer_format(printer->out, "%*s", indent - column_of(printer), "");
}

static void put(Printer *printer, const char *text) {
    buffer_append_text(printer->out, text);
    printer->has_text = true;
}

static void put_word(Printer *printer, const char *text) {
    if (column_of(printer) > 0 && !strchr(" [{", printer->out->data[printer->out->length - 1]))
        put(printer, " ");
    put(printer, text);
}

static void put_comment(Printer *printer, const char *lines, int indent) {
    for (const char *line = lines; *line;) {
        size_t length = strcspn(line, "\n");
        if (line > lines && length > 0)
            start_line(printer, indent);
        buffer_append(printer->out, line, length);
        break_line(printer);
        line += length + (line[length] == '\n');
    }
}

static void put_lines(Printer *printer, const char *lines, int indent) {
    if (!lines)
        return;
    start_line(printer, indent);
    put_comment(printer, lines, indent);
}

static void put_below(Printer *printer, const char *lines, int indent) {
    put_lines(printer, lines, indent);
    if (lines)
        printer->blank_before = indent;
}

static void put_beside(Printer *printer, const char *lines, int indent) {
    if (!lines)
        return;
    put_word(printer, "");
    put_comment(printer, lines, indent);
}

static void put_trailing_comments(Printer *printer, int indent) {
    put_beside(printer, TAKE(printer->waiting.beside), indent);
    put_below(printer, TAKE(printer->waiting.below), indent);
}

static void wait_with(Printer *printer, Comments comments) {
    Comments *waiting = &printer->waiting;
    waiting->above = comments.above ? comments.above : waiting->above;
    waiting->beside = comments.beside ? comments.beside : waiting->beside;
    waiting->below = comments.below ? comments.below : waiting->below;
}

/* An edit that replaces a map, a list or an alias leaves nothing of it but its key. */
static Markup markup_of(const Printer *printer, const Markup *parent, size_t position) {
    Node *node = node_at(parent->node, position);
    if (position >= parent->children.count)
        return (Markup){.node = node, .is_scalar = node_is_scalar(node)};
    const Markup *markup = parent->children.items[position];
    if (markup->is_scalar || node->origin.file == printer->file)
        return *markup;
    return (Markup){.node = node, .key = markup->key, .is_scalar = node_is_scalar(node)};
}

/* Those of a map or list that go beside and below it wait for its end. */
static void meet(Printer *printer, const Markup *markup) {
    bool is_leaf = markup->is_scalar || markup->alias;
    wait_with(printer, is_leaf ? markup->comments : (Comments){.above = markup->comments.above});
}

/* Plain text keeps the type that it had before an edit, and says so if it no longer shows it. */
static const char *tag_of(const Markup *markup) {
    const Node *node = markup->node;
    if (markup->tag || !markup->is_scalar || (node->style & STYLE_UNTYPED))
        return text_equal(markup->tag, "!") ? nullptr : markup->tag;
    if (!node->style && text_equal(node->text, "<<"))
        return SCALAR_TAG("merge");
    const char *declared = scalar_tag(node);
    Node shown = {.text = node->text};
    scalar_type_as_written(&shown, false);
    return text_equal(declared, scalar_tag(&shown)) ? nullptr : declared;
}

static void put_properties(Printer *printer, const Markup *markup) {
    if (markup->anchor) {
        put_word(printer, "&");
        put(printer, markup->anchor);
    }
    const char *tag = tag_of(markup);
    if (text_starts_with(tag, SCALAR_TAG(""))) {
        put_word(printer, "!!");
        put(printer, tag + strlen(SCALAR_TAG("")));
    } else if (tag) {
        put_word(printer, "");
        buffer_format(printer->out, *tag == '!' ? "%s" : "!<%s>", tag);
    }
}

static void put_block_scalar(Printer *printer, const Node *node, int indent) {
    put_word(printer, "");
    block_scalar_write_header(printer->out, node);
    if (printer->waiting.beside)
        put_beside(printer, TAKE(printer->waiting.beside), indent);
    else
        break_line(printer);
    block_scalar_write_lines(printer->out, node, indent);
    printer->line_start = printer->out->length;
    printer->has_text = !text_ends_with(node->text, "\n");
}

/* libyaml writes it as the only item of a list, which gives it the right context. */
static void put_scalar(Printer *printer, const Markup *markup, int indent) {
    Node scalar = *markup->node;
    bool in_flow = printer->flow_depth > 0;
    if (!in_flow && block_scalar_applies(&scalar)) {
        put_block_scalar(printer, &scalar, indent);
        return;
    }
    scalar.style |= markup->tag ? STYLE_UNTYPED : 0;
    Node list = {.kind = NODE_LIST,
                 .style = in_flow ? STYLE_FLOW : 0,
                 .length = 1,
                 .children = (Node *[]){&scalar}};
    AUTO_BUFFER Buffer text = {};
    yaml_write(&text, &list, YAML_KEEP_STYLE | YAML_NO_FOLDING);
    buffer_set_length(&text, text.length - strlen(in_flow ? "]\n" : "\n"));
    const char *at = text.data + 1 + (text.data[1] == ' ');
    if (*at)
        put_word(printer, "");
    for (; *at; at++) {
        buffer_append_char(printer->out, *at);
        if (at[0] == '\n' && at[1] == ' ')
            buffer_format(printer->out, "%*s", indent - STEP, "");
    }
}

static void put_node(Printer *printer, const Markup *markup, int outer_indent);

/* Returns the comments below the entry, which wait until its value is written. */
static const char *put_key(Printer *printer, const Markup *entry, int indent) {
    Node text = {.kind = NODE_STRING,
                 .style = STYLE_UNTYPED,
                 .text = entry->node->key,
                 .length = (uint32_t)strlen(entry->node->key)};
    Markup key = entry->key ? *entry->key : (Markup){.node = &text, .is_scalar = true};
    const char *below = TAKE(key.comments.below);
    meet(printer, &key);
    put_lines(printer, TAKE(printer->waiting.above), indent);
    if (printer->flow_depth == 0 || column_of(printer) == 0)
        start_line(printer, indent);
    if (printer->flow_depth == 0 && printer->waiting.beside)
        printer->beside_key = TAKE(printer->waiting.beside);
    put_node(printer, &key, indent);
    put(printer, ":");
    return below;
}

static bool is_block(const Printer *printer, const Markup *markup) {
    return node_count(markup->node) > 0 && printer->flow_depth == 0 &&
           !(markup->node->style & STYLE_FLOW);
}

static void put_block_map(Printer *printer, const Markup *map, int indent) {
    for (size_t i = 0; i < map->node->length; i++) {
        Markup entry = markup_of(printer, map, i);
        const char *below = put_key(printer, &entry, indent);
        meet(printer, &entry);
        if (is_block(printer, &entry))
            put_beside(printer, TAKE(printer->beside_key), indent);
        else if (entry.is_scalar && !printer->waiting.beside)
            printer->waiting.beside = TAKE(printer->beside_key);
        put_node(printer, &entry, indent);
        if (!is_block(printer, &entry))
            put_trailing_comments(printer, indent);
        put_below(printer, below, indent);
    }
    put_lines(printer, TAKE(printer->waiting.above), indent);
    wait_with(printer, (Comments){.beside = map->comments.beside});
}

static void put_block_list(Printer *printer, const Markup *list, int indent) {
    for (size_t i = 0; i < list->node->length; i++) {
        Markup item = markup_of(printer, list, i);
        meet(printer, &item);
        put_lines(printer, TAKE(printer->waiting.above), indent);
        start_line(printer, indent);
        buffer_append_char(printer->out, '-');
        put_node(printer, &item, indent);
        if (!is_block(printer, &item))
            put_trailing_comments(printer, indent);
    }
}

/* Returns whether the comma after the child is written, as it is before a comment. */
static bool put_flow_child(Printer *printer, const Markup *child, int indent) {
    const char *below = child->node->key ? put_key(printer, child, indent) : nullptr;
    meet(printer, child);
    if (!child->node->key)
        put_lines(printer, TAKE(printer->waiting.above), indent);
    if (column_of(printer) == 0)
        start_line(printer, indent);
    bool has_comments = printer->waiting.beside || printer->waiting.below || below;
    put_node(printer, child, indent);
    if (has_comments)
        put(printer, ",");
    put_trailing_comments(printer, indent);
    put_below(printer, below, indent);
    return has_comments;
}

static void put_flow(Printer *printer, const Markup *markup, int outer_indent) {
    bool is_map = node_is_map(markup->node);
    int indent = outer_indent == NO_INDENT ? 0 : outer_indent;
    put_word(printer, is_map ? "{" : "[");
    printer->flow_depth++;
    for (size_t i = 0; i < markup->node->length; i++) {
        Markup child = markup_of(printer, markup, i);
        if (!put_flow_child(printer, &child, indent + STEP) && i + 1 < markup->node->length)
            put(printer, ",");
    }
    printer->flow_depth--;
    if (!is_map && column_of(printer) == 0)
        start_line(printer, indent);
    put(printer, is_map ? "}" : "]");
    wait_with(printer, (Comments){nullptr, markup->comments.beside, markup->comments.below});
    put_trailing_comments(printer, indent);
}

static void put_node(Printer *printer, const Markup *markup, int outer_indent) {
    const Node *node = markup->node;
    int indent = outer_indent == NO_INDENT ? 0 : outer_indent + STEP;
    if (markup->alias) {
        printer->edited_alias = node->length > 0 ? node : printer->edited_alias;
        put_word(printer, "*");
        put(printer, markup->alias);
        return;
    }
    put_properties(printer, markup);
    if (markup->is_scalar)
        put_scalar(printer, markup, indent);
    else if (!is_block(printer, markup))
        put_flow(printer, markup, outer_indent);
    else if (node_is_map(node))
        put_block_map(printer, markup, indent);
    else
        put_block_list(printer, markup, node->key ? outer_indent : indent);
}

Error *markup_write(Buffer *out, const MarkupDocument *document) {
    Printer printer = {
        .out = out, .file = document->file, .line_start = out->length, .blank_before = NO_INDENT};
    if (document->comments.above) {
        put_lines(&printer, document->comments.above, 0);
        break_line(&printer);
    }
    meet(&printer, document->root);
    put_lines(&printer, TAKE(printer.waiting.above), 0);
    put_node(&printer, document->root, NO_INDENT);
    printer.blank_before = 0;
    put_lines(&printer, document->comments.below, 0);
    if (printer.edited_alias)
        return error_at(&printer.edited_alias->origin, "a path cannot lead through an alias");
    return nullptr;
}
