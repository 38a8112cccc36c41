#include "agent/config/app.h"

#include <string.h>

#include "agent/system/timer.h"
#include "transform/base/text.h"

AppConfig app_config_defaults(void) {
    return (AppConfig){.path = ".", .prune = true, .remote_bases = true, .timeout = 5 * MINUTES};
}

/* What a child inherits, and what depends on where the file is, is not in the definition. */
bool app_config_equal(const AppConfig *left, const AppConfig *right) {
    return node_equal(left->definition, right->definition) && text_equal(left->name, right->name) &&
           text_equal(left->source, right->source) && text_equal(left->cluster, right->cluster) &&
           text_equal(left->namespace, right->namespace) &&
           text_equal(left->service_account, right->service_account) &&
           text_equal(left->source_ignore, right->source_ignore) &&
           text_equal(left->decryption.age_key.file, right->decryption.age_key.file) &&
           text_equal(left->kubeconfig.name, right->kubeconfig.name) &&
           left->observe == right->observe && left->rollback == right->rollback &&
           left->exclusive == right->exclusive && left->helm == right->helm &&
           left->remote_bases == right->remote_bases;
}

typedef struct {
    Arena arena;
    Map unvisited; /* AppConfig by name */
    Vector trail;  /* The names of the apps that led here. */
    const AppConfig *current;
} CycleSearch;

static Error *cycle_error(const Vector *trail, const ObjectReference *dependency) {
    AUTO_BUFFER Buffer names = {};
    VECTOR_EACH (const char, name, trail)
        if (names.length > 0 || text_equal(name, dependency->name))
            buffer_format(&names, "%s -> ", name);
    return error_at(&dependency->origin, "dependsOn forms a cycle: %s%s", buffer_text(&names),
                    dependency->name);
}

static Error *visit(CycleSearch *search, const char *name) {
    const AppConfig *app = map_remove(&search->unvisited, name);
    if (!app)
        return nullptr;
    vector_push(&search->arena, &search->trail, app->name);
    VECTOR_EACH (const ObjectReference, dependency, &app->depends_on) {
        search->current = app;
        if (vector_contains_text(&search->trail, dependency->name))
            return cycle_error(&search->trail, dependency);
        TRY(visit(search, dependency->name));
    }
    vector_remove(&search->trail, app->name);
    return nullptr;
}

Error *app_configs_check_cycles(const Vector *apps, const AppConfig **out_culprit) {
    CycleSearch search = {};
    VECTOR_EACH (const AppConfig, app, apps)
        map_put(&search.arena, &search.unvisited, app->name, app);
    Error *error = nullptr;
    VECTOR_EACH (const AppConfig, app, apps)
        if (!error)
            error = visit(&search, app->name);
    if (error && out_culprit)
        *out_culprit = search.current;
    arena_free(&search.arena);
    return error;
}
