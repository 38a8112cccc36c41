#include "transform/kustomize/build.h"

#include "transform/kustomize/layer.h"

static Error *find_top(const Layer *top, Source *source, const char *path, Location *out_folder) {
    Arena *arena = top->arena;
    *out_folder = (Location){.source = source};
    const SourceEntry *start = nullptr;
    TRY(source_resolve(source, nullptr, source->home ? source->home : "", &start));
    TRY(source_resolve(source, start, path, &out_folder->entry));
    if (out_folder->entry->kind == SOURCE_ABSENT && source->home && path_is_remote(path))
        TRY(layer_fetch(top, path, out_folder));
    if (out_folder->entry->kind == SOURCE_ABSENT)
        return error_new(ERROR_NOT_FOUND, "%s does not exist", location_label(arena, *out_folder));
    if (out_folder->entry->kind != SOURCE_FOLDER)
        return error_new(ERROR_INVALID, "%s is a file; name the folder that holds it",
                         location_label(arena, *out_folder));
    return nullptr;
}

static Error *run(Build *build, Source *source, const char *path, BuildResult *out_result) {
    Arena *arena = build->render.arena;
    build->defaults = field_config_defaults(arena);
    Harvest harvest = {.set.render = &build->render};
    Layer top = {.build = build,
                 .render = &build->render,
                 .arena = arena,
                 .rank = ARENA_NEW(arena, Rank),
                 .harvest = &harvest};
    TRY(find_top(&top, source, path, &top.folder));
    TRY(kustomization_load(&top));
    build->tracks_provenance = node_count(node_find(top.kustomization, "buildMetadata")) > 0;
    TRY(layer_run(&top));
    Vector objects = {};
    TRY(finish_build(&top, &objects));
    *out_result = (BuildResult){.objects = objects, .warnings = build->render.warnings};
    return nullptr;
}

Error *kustomize_build(Arena *arena, Source *source, const char *path, const BuildOptions *options,
                       BuildResult *out_result) {
    Build build = {.render.arena = arena, .options = options};
    Error *error = run(&build, source, path, out_result);
    if (!build.render.needs_imprints)
        return error;
    /* They cost time, and hardly any build needs them. */
    error_free(error);
    build = (Build){.render = {.arena = arena, .keeps_imprints = true}, .options = options};
    return run(&build, source, path, out_result);
}
