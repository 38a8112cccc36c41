#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "agent/ctl/output.h"
#include "agent/ctl/request.h"
#include "agent/ctl/verbs.h"

static void view_import(Page *page, const Node *result) {
    bool moved = node_bool(node_find(result, "moved"), false);
    page_paragraph(page, 0, STYLE_PLAIN, "Source %s is %s at %.7s: %s", NODE_TEXT(result, "source"),
                   moved ? "now" : "already", NODE_TEXT(result, "revision"),
                   NODE_TEXT(result, "subject"));
    NODE_EACH (note, node_find(result, "notes"))
        page_paragraph(page, 2, STYLE_WARNING, "%s", node_text_or_empty(note));
}

/* We open the file, since syncd may be confined and unable to. */
Error *verb_import(Command *command) {
    const char *path = command->arguments[0];
    AUTO_CLOSE int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat facts;
    if (file < 0 || fstat(file, &facts) < 0)
        return error_from_errno("cannot open %s", path);
    if (!S_ISREG(facts.st_mode))
        return error_new(ERROR_USAGE, "%s is not a file", path);

    Node *request = request_new(command, "import", nullptr);
    node_put_string(command->arena, request, "source", command->options[OPTION_SOURCE]);
    node_put_string(command->arena, request, "name", basename(path));
    Node *result = nullptr;
    TRY(request_send_file(command, request, file, &result));
    output_document(command, result, view_import);
    return nullptr;
}
