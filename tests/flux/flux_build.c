/* flux_build ROOT FILE: renders the Flux Kustomization in FILE from the folder ROOT, as the daemon
 * would, and prints each object as a line of JSON. It needs no cluster. */
#include <stdio.h>
#include <stdlib.h>

#include "agent/config/flux.h"
#include "agent/plan/manifest.h"
#include "agent/system/file.h"
#include "agent/worker/render.h"
#include "transform/tree/yaml.h"

static Error *print_objects(const char *root, const char *file) {
    AUTO_ARENA Arena arena = {};
    AUTO_BUFFER Buffer text = {};
    Node *document = nullptr;
    TRY(file_read(file, SIZE_MAX, &text));
    TRY(yaml_parse_one(&arena, file, buffer_text(&text), text.length, 0, &document));
    AppConfig app;
    TRY(flux_read_kustomization(&arena, &(AppConfig){.name = "root"}, document, &app));
    app.expand = false;

    RenderRequest request = {.app = &app, .source = &(SourceConfig){}, .folder = root};
    AUTO_RENDERING Rendering *rendering = nullptr;
    TRY(render_call(&request, &rendering));
    VECTOR_EACH (const Manifest, manifest, &rendering->manifests)
        printf("%.*s\n", (int)manifest->body.length, manifest->body.data);
    return nullptr;
}

int main(int argc, char **argv) {
    AUTO_ERROR Error *error = argc == 3 ? print_objects(argv[1], argv[2])
                                        : error_new(ERROR_USAGE, "usage: flux_build ROOT FILE");
    if (error)
        fprintf(stderr, "%s\n", error->message);
    return error ? EXIT_FAILURE : EXIT_SUCCESS;
}
