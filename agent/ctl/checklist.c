#include "agent/ctl/checklist.h"

#include "agent/view/views.h"

Checklist checklist_new(Arena *arena, bool prints) {
    Node *document = node_new(arena, NODE_MAP, nullptr);
    node_put_bool(arena, document, "ok", true);
    node_put_list(arena, document, "checks");
    return (Checklist){arena, document, prints};
}

static void add_result(Checklist *list, const char *name, const char *result, const char *message) {
    Node *check = node_append_map(list->arena, node_find(list->document, "checks"));
    node_put_string(list->arena, check, "name", name);
    node_put_string(list->arena, check, "result", result);
    node_put_string(list->arena, check, "message", message);
    if (list->prints)
        view_print(view_check, check, stdout);
}

void checklist_pass(Checklist *list, const char *name, const char *format, ...) {
    AUTO_BUFFER Buffer message = {};
    BUFFER_FORMAT_ARGUMENTS(&message, format);
    add_result(list, name, "ok", buffer_text(&message));
}

void checklist_warn(Checklist *list, const char *name, const char *format, ...) {
    AUTO_BUFFER Buffer message = {};
    BUFFER_FORMAT_ARGUMENTS(&message, format);
    add_result(list, name, "warning", buffer_text(&message));
}

void checklist_fail(Checklist *list, const char *name, Error *error) {
    node_put_bool(list->arena, list->document, "ok", false);
    add_result(list, name, "failed", error->message);
    error_free(error);
}
