#include "transform/tree/explain.h"

#include <string.h>

#include "transform/base/text.h"
#include "transform/tree/dialect.h"

/* libyaml writes no comments, so its text is read back, to learn on which line each node landed. */
typedef struct {
    Buffer *out;
    const char *rest; /* From the start of `line`. */
    uint32_t line;
    Buffer comment;
} Weave;

static void finish_line(Weave *weave) {
    size_t length = strcspn(weave->rest, "\n");
    buffer_append(weave->out, weave->rest, length);
    buffer_format(weave->out, "%s\n", buffer_text(&weave->comment));
    weave->line++;
    for (size_t i = 0; i < length; i++)
        weave->line += dialect_rare_break(weave->rest + i) > 0;
    weave->rest += length + (weave->rest[length] == '\n');
    buffer_clear(&weave->comment);
}

static void explain_leaf(const Node *leaf, Buffer *comment) {
    for (const Origin *origin = &leaf->origin; origin && origin->file; origin = origin->earlier) {
        buffer_append_text(comment, origin == &leaf->origin ? " # " : ", over ");
        /* A line break in a file's name must not end the comment. */
        text_append_printable(comment, origin->file, strcspn(origin->file, "\n"));
        buffer_format(comment, ":%u (%s)", origin->line, origin->step ? origin->step : "resources");
    }
}

static void weave_node(Weave *weave, const Node *node, const Node *written) {
    while (weave->line < written->origin.line && *weave->rest)
        finish_line(weave);
    if (node_count(node) == 0)
        explain_leaf(node, &weave->comment);
    for (size_t i = 0; i < node_count(written); i++) {
        const Node *child = node_at(written, i);
        const Node *original = child->key ? node_find(node, child->key) : node_at(node, i);
        if (original)
            weave_node(weave, original, child);
    }
}

void yaml_write_explained(Buffer *out, const Node *root) {
    AUTO_BUFFER Buffer text = {};
    yaml_write(&text, root, YAML_NO_FOLDING);
    AUTO_ARENA Arena arena = {};
    Node *written = nullptr;
    AUTO_ERROR Error *error =
        yaml_parse_one(&arena, nullptr, text.data, text.length, YAML_AS_WRITTEN, &written);
    Weave weave = {.out = out, .rest = text.data, .line = 1};
    if (!error)
        weave_node(&weave, root, written);
    while (*weave.rest)
        finish_line(&weave);
    buffer_clear(&weave.comment);
}
