#include <stdlib.h>
#include <unistd.h>

#include "agent/ctl/output.h"
#include "agent/ctl/request.h"
#include "agent/ctl/verbs.h"
#include "agent/system/file.h"
#include "agent/view/images.h"
#include "transform/base/text.h"
#include "transform/tree/yaml.h"

enum {
    INPUT_LIMIT = 1024 * 1024 * 1024
};

static Error *show_images_of_input(const Command *command) {
    AUTO_BUFFER Buffer text = {};
    TRY(error_wrap(descriptor_read(STDIN_FILENO, INPUT_LIMIT, &text), "stdin"));
    Vector objects = {};
    TRY(yaml_parse(command->arena, "stdin", buffer_text(&text), text.length, 0, &objects));
    Node *document = node_new(command->arena, NODE_MAP, nullptr);
    node_put_list(command->arena, document, "images");
    VECTOR_EACH (const Node, object, &objects)
        image_list_add(command->arena, document, object);
    output_document(command, document, view_images);
    return nullptr;
}

Error *verb_images(Command *command) {
    if (text_equal(command->arguments[0], "-"))
        return show_images_of_input(command);
    Node *request = request_new(command, "images", command->arguments[0]);
    TRY(request_put_revision(command, request));
    Node *document = nullptr;
    TRY(request_show(command, request, view_images, &document));
    NODE_EACH (app, node_find(document, "skipped")) {
        output_message("%s is left out: it is defined in git, so syncd must be running",
                       node_text(app));
        command->exit_status = EXIT_FAILURE;
    }
    return nullptr;
}
