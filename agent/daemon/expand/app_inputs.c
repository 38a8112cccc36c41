#include "agent/daemon/expand/app_inputs.h"

#include <string.h>

#include "transform/base/text.h"
#include "transform/flux/post_build.h"
#include "transform/flux/variables.h"

bool app_has_inputs(const AppConfig *app) {
    return app->substitute_from.count > 0 || app->decryption.secret.name;
}

static Error *get(Lookout *lookout, const AppConfig *app, const char *kind,
                  const ObjectReference *reference, const Node **out_values) {
    const char *const own[] = {app->namespace, nullptr};
    const char *const likely[] = {app->namespace, "default", "flux-system", nullptr};
    bool is_stated = app->parent || node_text(node_find(app->definition, "namespace"));
    return lookout_get(lookout, kind, reference, is_stated ? own : likely + !app->namespace,
                       out_values);
}

static Error *add_variables(Lookout *lookout, Arena *arena, const AppConfig *app,
                            const ObjectReference *reference, Node *variables) {
    const Node *values = nullptr;
    TRY(get(lookout, app, reference->kind, reference, &values));
    NODE_EACH (value, values) {
        TRY(variable_name_check(value->key, &reference->origin));
        if (strlen(value->text) != value->length || !utf8_is_valid(value->text, value->length))
            return error_at(&reference->origin, "the value of %s in %s %s is not text", value->key,
                            reference->kind, reference->name);
    }
    variables_merge(arena, variables, values);
    return nullptr;
}

static Error *read_age_keys(Lookout *lookout, Arena *arena, const AppConfig *app,
                            const char **out_keys) {
    ObjectReference reference = app->decryption.secret;
    reference.optional = app->decryption.age_key.file != nullptr;
    const Node *values = nullptr;
    TRY(get(lookout, app, "Secret", &reference, &values));
    AUTO_BUFFER Buffer keys = {};
    NODE_EACH (value, values)
        if (text_ends_with(value->key, ".agekey") && utf8_is_valid(value->text, value->length))
            buffer_format(&keys, "%s\n", value->text);
    *out_keys = arena_strdup(arena, keys.data);
    return nullptr;
}

Error *app_inputs_fill(Lookout *lookout, Arena *arena, RenderRequest *request) {
    const AppConfig *app = request->app;
    Node *variables = node_new(arena, NODE_MAP, nullptr);
    request->variables = variables;
    VECTOR_EACH (const ObjectReference, reference, &app->substitute_from)
        TRY(add_variables(lookout, arena, app, reference, variables));
    return app->decryption.secret.name ? read_age_keys(lookout, arena, app, &request->age_keys)
                                       : nullptr;
}
