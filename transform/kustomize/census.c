/* census.c: foresees that a build is over a limit, without doing its work.
 * Each folder is counted once, however often it is included. Whatever else is wrong is left for
 * the build to report. */
#include <string.h>

#include "transform/base/text.h"
#include "transform/kustomize/layer.h"

/* A build that stays below all of these is too small to need a census. */
enum {
    SUSPECT_OBJECTS = 15 * 1000,
    SUSPECT_LAYERS = 5 * 1000,
    SUSPECT_BYTES = 2 * 1024 * 1024,
};

typedef struct {
    size_t objects;
    size_t layers;
} Tally;

static size_t count_objects(Location file) {
    static const char mark[] = "kind:";
    AUTO_BUFFER Buffer text = {};
    error_free(source_read_entry(file.source, file.entry, &text));
    size_t count = 0;
    for (const char *line = buffer_text(&text); line; line = strchr(line, '\n')) {
        line += *line == '\n';
        count += *line == *mark && text_starts_with(line, mark);
    }
    return count;
}

static Error *count_layer(Map *tallies, const Layer *layer, Tally *total);

static Error *count_entry(Map *tallies, const Layer *layer, const Node *entry, Tally *out_tally) {
    Layer child = *layer;
    child.parent = layer;
    child.depth++;
    AUTO_ERROR Error *error =
        source_resolve(layer->folder.source, layer->folder.entry, entry->text, &child.folder.entry);
    if (error)
        return nullptr;
    Tally *tally = map_get(tallies, child.folder.entry->path);
    if (!tally) {
        tally = ARENA_NEW(layer->arena, Tally);
        map_put(layer->arena, tallies, child.folder.entry->path, tally);
        Tally found = {};
        if (child.folder.entry->kind == SOURCE_FILE)
            found.objects = count_objects(child.folder);
        else if (child.depth < LAYER_DEPTH_LIMIT && !(error = kustomization_load(&child)))
            TRY(count_layer(tallies, &child, &found));
        *tally = found;
    }
    *out_tally = *tally;
    return nullptr;
}

static Error *count_layer(Map *tallies, const Layer *layer, Tally *total) {
    static const char *const keys[] = {"resources", "components"};
    total->layers = 1;
    for (size_t i = 0; i < ARRAY_LENGTH(keys); i++) {
        NODE_EACH (entry, node_find(layer->kustomization, keys[i])) {
            Tally tally = {};
            TRY(count_entry(tallies, layer, entry, &tally));
            total->objects += tally.objects;
            total->layers += tally.layers;
            Error *error = census_check_counts(total->objects, total->layers, &entry->origin);
            if (error)
                return error_hint(error, "The limit is passed with %s.", entry->text);
        }
    }
    return nullptr;
}

Error *census_check_counts(size_t objects, size_t layers, const Origin *origin) {
    if (objects > OBJECT_LIMIT)
        return error_at(origin, "the app is over the limit of 100,000 objects");
    if (layers > LAYER_COUNT_LIMIT)
        return error_at(origin, "the app is over the limit of 400,000 kustomizations");
    return nullptr;
}

Error *census_take_if_due(const Layer *layer, const Text *next) {
    Build *build = layer->build;
    bool is_large = next && next->bytes.length > SUSPECT_BYTES &&
                    text_count_lines(next->bytes.data, next->bytes.length) > 2 * OBJECT_LIMIT;
    if (build->census_taken ||
        !(is_large || build->object_count > SUSPECT_OBJECTS || build->layer_count > SUSPECT_LAYERS))
        return nullptr;
    build->census_taken = true;
    while (layer->parent)
        layer = layer->parent;
    Error *error = count_layer(&(Map){}, layer, &(Tally){});
    build->census_failed = error != nullptr;
    return error;
}
