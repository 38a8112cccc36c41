#include "agent/ctl/output.h"

#include "transform/base/text.h"
#include "transform/tree/json.h"

void output_message(const char *format, ...) {
    AUTO_BUFFER Buffer message = {};
    BUFFER_FORMAT_ARGUMENTS(&message, format);
    AUTO_BUFFER Buffer line = {};
    text_append_printable(&line, message.data, message.length);
    fflush(stdout);
    fprintf(stderr, "syncctl: %s\n", buffer_text(&line));
}

void output_json(const Node *document, unsigned json_flags) {
    AUTO_BUFFER Buffer text = {};
    json_write(&text, document, json_flags);
    puts(buffer_text(&text));
}

void output_document(const Command *command, const Node *document, View *view) {
    if (command->json)
        output_json(document, JSON_PRETTY);
    else
        view_print(view, document, stdout);
}
