#include "transform/tree/comments.h"

#include <string.h>

#include "transform/base/text.h"

/* The text is read back, to learn on which line each node landed. */
typedef struct {
    Buffer *out;
    Commenter *commenter;
    void *context;
    const char *rest; /* From the start of `line`. */
    uint32_t line;
    Buffer above;
    Buffer beside;
} Weave;

static void finish_line(Weave *weave) {
    int indent = (int)strspn(weave->rest, " ");
    for (const char *at = buffer_text(&weave->above); *at; at = strchr(at, '\n') + 1)
        buffer_format(weave->out, "%*s%.*s\n", *at == '\n' ? 0 : indent, "", (int)strcspn(at, "\n"),
                      at);
    size_t length = strcspn(weave->rest, "\n");
    buffer_append(weave->out, weave->rest, length);
    buffer_format(weave->out, "%s%s\n", weave->beside.length > 0 ? " " : "",
                  buffer_text(&weave->beside));
    weave->rest += length + (weave->rest[length] == '\n');
    weave->line++;
    buffer_clear(&weave->above);
    buffer_clear(&weave->beside);
}

static void weave_node(Weave *weave, const Node *node, const Node *written) {
    while (weave->line < written->origin.line && *weave->rest)
        finish_line(weave);
    weave->commenter(weave->context, node, &weave->above, &weave->beside);
    for (size_t i = 0; i < node_count(written); i++) {
        const Node *child = node_at(written, i);
        const Node *original = child->key ? node_find(node, child->key) : node_at(node, i);
        if (original)
            weave_node(weave, original, child);
    }
}

void yaml_write_commented(Buffer *out, const Node *root, unsigned flags, Commenter *commenter,
                          void *context) {
    AUTO_BUFFER Buffer text = {0};
    yaml_write(&text, root, flags | YAML_NO_FOLDING);
    AUTO_ARENA Arena arena = {0};
    Node *written = NULL;
    AUTO_ERROR Error *error =
        yaml_parse_one(&arena, NULL, text.data, text.length, YAML_AS_WRITTEN, &written);
    Weave weave = {
        .out = out, .commenter = commenter, .context = context, .rest = text.data, .line = 1};
    if (!error)
        weave_node(&weave, root, written);
    while (*weave.rest)
        finish_line(&weave);
}

static void explain(UNUSED void *context, const Node *node, UNUSED Buffer *above, Buffer *beside) {
    if (node_count(node) > 0)
        return;
    for (const Origin *origin = &node->origin; origin && origin->file; origin = origin->earlier) {
        buffer_append_text(beside, origin == &node->origin ? "# " : ", over ");
        /* A line break in a file's name must not end the comment. */
        text_append_printable(beside, origin->file, strcspn(origin->file, "\n"));
        buffer_format(beside, ":%u (%s)", origin->line, origin->step ? origin->step : "resources");
    }
}

void yaml_write_explained(Buffer *out, const Node *root) {
    yaml_write_commented(out, root, 0, explain, NULL);
}
