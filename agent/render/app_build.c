#include "agent/render/app_build.h"

#include <string.h>

#include "agent/render/sops.h"
#include "transform/base/text.h"
#include "transform/flux/documents.h"
#include "transform/flux/overlay.h"
#include "transform/flux/post_build.h"
#include "transform/flux/source_ignore.h"
#include "transform/kustomize/build.h"

static Error *edit_top(void *context, Arena *arena, Node *kustomization) {
    const AppBuild *build = context;
    const AppConfig *app = build->request->app;
    Overlay overlay = {.definition = app->definition, .source = build->source, .path = app->path};
    if (app->parent)
        TRY(overlay_skip_json(&overlay, kustomization));
    return overlay_apply(arena, &overlay, kustomization);
}

static Error *fetch_remote(void *context, Arena *arena, const char *url, Source **out_source,
                           const char **out_path) {
    AppBuild *build = context;
    if (!build->request->app->remote_bases)
        return error_new(ERROR_INVALID, "remote bases are refused, since remoteBases is false");
    return bases_open(&build->bases, arena, url, out_source, out_path);
}

static Error *inflate_chart(void *context, Arena *arena, const Node *chart, const Node *globals,
                            Source *source, const char *folder, Buffer *out_yaml) {
    AppBuild *build = context;
    if (!build->request->app->helm)
        return error_new(ERROR_INVALID, "helmCharts needs `helm: true` on the app");
    return helm_inflate(&build->helm, arena, chart, globals, source, folder, out_yaml);
}

static Sops sops_of(const AppBuild *build) {
    return (Sops){.arena = build->arena, .keyholder = &build->keyholder, .results = build->results};
}

static Error *decrypt_document(void *context, [[maybe_unused]] Arena *arena, Node *document) {
    Sops sops = sops_of(context);
    return sops_decrypt_document(&sops, document);
}

static Error *decrypt_file(void *context, const char *file, Buffer *content, bool *out_decrypted) {
    Sops sops = sops_of(context);
    return sops_decrypt_file(&sops, file, content, out_decrypted);
}

static Error *check_path(const AppBuild *build) {
    const char *path = build->request->app->path;
    const SourceEntry *folder = nullptr;
    TRY(source_resolve(build->source, nullptr, path, &folder));
    if (folder->kind == SOURCE_FOLDER)
        return nullptr;
    if (folder->kind == SOURCE_FILE)
        return error_new(ERROR_INVALID, "the path %s is a file, and not a folder", path);

    while (folder->parent->kind != SOURCE_FOLDER)
        folder = folder->parent;
    Vector names = {};
    TRY(source_list(build->source, build->arena, folder->parent->path, &names));
    const char *slash = strrchr(folder->path, '/');
    NearMiss search = {.wanted = slash ? slash + 1 : folder->path};
    VECTOR_EACH (const char, name, &names)
        near_miss_offer(&search, name);
    Error *error = error_new(ERROR_INVALID, "the path %s does not exist", path);
    if (!search.best)
        return error;
    return error_hint(error, "Did you mean %s%s%s?", folder->parent->path, slash ? "/" : "",
                      search.best);
}

static Error *run_kustomize(AppBuild *build, BuildResult *out_result) {
    const AppConfig *app = build->request->app;
    BuildOptions options = {
        .load_anywhere = true,
        .hooks = {.context = build,
                  .edit_top = edit_top,
                  .fetch_remote = fetch_remote,
                  .inflate_chart = inflate_chart},
    };
    if (app->decryption.enabled) {
        options.hooks.decrypt_document = decrypt_document;
        options.hooks.decrypt_file = decrypt_file;
    }
    Error *error = kustomize_build(build->arena, build->source, app->path, &options, out_result);
    return error && error->kind == ERROR_NOT_FOUND ? error_as(error, ERROR_INVALID) : error;
}

/* Returns false if nothing is to be replaced. An app with no postBuild has not asked for Flux's
 * syntax, so it gets only the site's variables, and its scripts stay as they are. */
static bool choose_substitution(const AppBuild *build, Substitution *out) {
    const RenderRequest *request = build->request;
    const Node *post_build = node_find(request->app->definition, "postBuild");
    Node *variables = node_new(build->arena, NODE_MAP, nullptr);
    variables_merge(build->arena, variables, request->variables);
    variables_merge(build->arena, variables, node_find(post_build, "substitute"));
    bool as_flux = node_count(variables) > 0 ||
                   text_equal(NODE_TEXT(post_build, "substituteStrategy"), "Always") ||
                   (node_is_map(post_build) && node_count(request->site_variables) > 0);

    Node *all = node_new(build->arena, NODE_MAP, nullptr);
    variables_merge(build->arena, all, request->site_variables);
    variables_merge(build->arena, all, variables);
    *out = (Substitution){.variables = all, .lenient = !as_flux};
    return as_flux || node_count(all) > 0;
}

/* An object's identity is in the ledger, in logs and in every request's URL. */
static Error *refuse_secret_identity(const Node *object) {
    const Node *parts[] = {node_find(object, "apiVersion"), node_find(object, "kind"),
                           NODE_GET(object, "metadata", "namespace"),
                           NODE_GET(object, "metadata", "name")};
    for (size_t i = 0; i < ARRAY_LENGTH(parts); i++)
        if (parts[i] && node_holds_secret(parts[i]))
            return error_hint(
                error_at(&parts[i]->origin, "an object's %s cannot be secret", parts[i]->key),
                "Take the variable from a ConfigMap, or encrypt only data and stringData.");
    return nullptr;
}

/* kustomize tells objects apart by version too, and before variables are replaced. */
static Error *refuse_duplicate(Arena *arena, Map *seen, const Node *object) {
    const char *api_version = NODE_TEXT(object, "apiVersion");
    const char *kind = NODE_TEXT(object, "kind");
    const char *namespace = NODE_TEXT(object, "metadata", "namespace");
    const char *name = NODE_TEXT(object, "metadata", "name");
    int group_length = strchr(api_version, '/') ? (int)strcspn(api_version, "/") : 0;
    const char *key =
        arena_format(arena, "%.*s/%s/%s/%s", group_length, api_version, kind, namespace, name);
    const Node *first = map_get(seen, key);
    if (first)
        return error_at(&object->origin, "%s %s%s%s is already defined at %s:%u", kind, namespace,
                        *namespace ? "/" : "", name,
                        first->origin.file ? first->origin.file : "another place",
                        first->origin.line);
    map_put(arena, seen, key, object);
    return nullptr;
}

static Error *finish_object(const AppBuild *build, const Substitution *substitution, Node *object) {
    const AppConfig *app = build->request->app;
    Sops sops = sops_of(build);
    if (app->decryption.enabled)
        TRY(sops_decrypt_secret_data(&sops, object));
    if (substitution)
        TRY(post_build_substitute(build->arena, object, substitution));
    TRY(refuse_secret_identity(object));
    TRY(sops_refuse_encrypted(object, app->decryption.enabled));
    post_build_add_metadata(build->arena, object, node_find(app->definition, "commonMetadata"));
    return nullptr;
}

static void sort_out(AppBuild *build, const Vector *objects) {
    VECTOR_EACH (Node, object, objects) {
        DocumentType type = build->request->app->expand ? document_type(object) : DOCUMENT_ORDINARY;
        if (type == DOCUMENT_FLUX_COMPONENT)
            build->skipped_flux = true;
        else
            vector_push(build->arena,
                        type == DOCUMENT_ORDINARY ? &build->objects : &build->documents, object);
    }
}

static Error *build_objects(AppBuild *build) {
    BuildResult result = {};
    TRY(check_path(build));
    TRY(run_kustomize(build, &result));
    Substitution substitution;
    bool substitutes = choose_substitution(build, &substitution);
    Map seen = {};
    VECTOR_EACH (Node, object, &result.objects) {
        TRY(finish_object(build, substitutes ? &substitution : nullptr, object));
        TRY(refuse_duplicate(build->arena, &seen, object));
    }
    build->warnings = result.warnings;
    sort_out(build, &result.objects);
    return nullptr;
}

Error *app_build(AppBuild *build, Source *source) {
    const RenderRequest *request = build->request;
    build->bases = (Bases){.cache = request->cache, .source = request->source};
    build->helm = (Helm){.cache = request->cache, .results = build->results, .load_anywhere = true};
    SourceIgnoreOptions ignore = {.flux_defaults = request->app->expand,
                                  .patterns = request->app->source_ignore};
    build->source = source_ignore_open(source, &ignore);
    return build_objects(build);
}

void app_build_clear(AppBuild *build) {
    source_clear(&build->source);
    bases_clear(&build->bases);
    keyholder_stop(&build->keyholder);
}
