/* charts.c: Helm charts, which a hook inflates. */
#include "transform/base/text.h"
#include "transform/kustomize/steps.h"

Error *charts_inflate(const Layer *layer, const Node *chart, const Node *globals,
                      const Node *provenance) {
    const BuildHooks *hooks = &layer->build->options->hooks;
    if (!hooks->inflate_chart)
        return error_hint(error_at(&chart->origin, "helmCharts is not enabled"),
                          "Pass --enable-helm.");
    AUTO_TEXT Text text = {};
    TRY(error_locate(hooks->inflate_chart(hooks->context, layer->arena, chart, globals,
                                          layer->folder.source, layer->folder.entry->path,
                                          &text.bytes),
                     &chart->origin));
    const char *name =
        ARENA_JOIN(layer->arena, "the output of the chart ", NODE_TEXT(chart, "name"));
    text.start = (Origin){.file = name, .line = 1, .column = 1};
    Vector objects = {};
    TRY(error_locate(manifests_read(layer, &text, &objects), &chart->origin));
    VECTOR_EACH (Node, object, &objects) {
        node_set_origins(object, &chart->origin);
        TRY(generated_absorb(layer, &(Generated){.root = object,
                                                 .entry = chart,
                                                 .from_chart = true,
                                                 .provenance = provenance}));
    }
    return nullptr;
}

static void copy_as(Arena *arena, Node *map, const char *key, const Node *value) {
    if (value)
        node_put(arena, map, key, node_clone(arena, value));
}

static Node *from_old_form(Arena *arena, const Node *old) {
    static const char *const renamed[][2] = {
        {"chartName", "name"},           {"chartVersion", "version"},
        {"chartRepoUrl", "repo"},        {"values", "valuesFile"},
        {"valuesLocal", "valuesInline"}, {"valuesMerge", "valuesMerge"},
        {"releaseName", "releaseName"},
    };
    Node *chart = node_new(arena, NODE_MAP, &old->origin);
    for (size_t i = 0; i < ARRAY_LENGTH(renamed); i++)
        copy_as(arena, chart, renamed[i][1], node_find(old, renamed[i][0]));
    return chart;
}

/* A chart takes the namespace of its kustomization, or failing that, of the one above. */
static Error *inflate_entry(const Layer *layer, Node *chart, const Node *globals) {
    const Node *scope = node_find(layer->kustomization, "namespace");
    if (text_is_empty(node_text(scope)) && layer->parent)
        scope = node_find(layer->parent->kustomization, "namespace");
    if (!*NODE_TEXT(chart, "namespace"))
        copy_as(layer->arena, chart, "namespace", scope);
    return charts_inflate(layer, chart, globals,
                          provenance_of_field(layer, "HelmChartInflationGenerator"));
}

Error *charts_inflate_all(const Layer *layer) {
    Arena *arena = layer->arena;
    const Node *globals = node_find(layer->kustomization, "helmGlobals");
    NODE_EACH (chart, node_find(layer->kustomization, "helmCharts"))
        TRY(inflate_entry(layer, node_clone(arena, chart), globals));
    NODE_EACH (old, node_find(layer->kustomization, "helmChartInflationGenerator")) {
        Node *own_globals = node_new(arena, NODE_MAP, &old->origin);
        copy_as(arena, own_globals, "chartHome", node_find(old, "chartHome"));
        TRY(inflate_entry(layer, from_old_form(arena, old), globals ? globals : own_globals));
    }
    return nullptr;
}
