/* files.c: finds and reads the files that a kustomization names. */
#include <ctype.h>
#include <string.h>

#include "transform/base/text.h"
#include "transform/kustomize/layer.h"
#include "transform/tree/yaml.h"

const char *location_label(Arena *arena, Location location) {
    return source_label(location.source, arena, location.entry->path);
}

bool path_is_remote(const char *path) {
    const char *at_sign = strchr(path, '@');
    bool is_scp_style = at_sign && at_sign < strchrnul(path, '/') && strchr(at_sign, ':');
    return is_scp_style || text_contains(path, "://") || text_starts_with(path, "github.com/") ||
           text_starts_with(path, "github.com:");
}

/* Corrects the first name in the path that does not exist. */
static const char *suggest_path(const Layer *layer, Location absent) {
    const SourceEntry *first = absent.entry;
    while (first->parent->kind == SOURCE_ABSENT)
        first = first->parent;
    const char *slash = strrchr(first->path, '/');
    NearMiss near = {.wanted = slash ? slash + 1 : first->path};
    Vector names = {};
    error_free(source_list(absent.source, layer->arena, first->parent->path, &names));
    VECTOR_EACH (char, name, &names)
        near_miss_offer(&near, name);
    if (!near.best || absent.source != layer->folder.source)
        return nullptr;
    const char *path = ARENA_JOIN(layer->arena, first->parent->path, slash ? "/" : "", near.best,
                                  absent.entry->path + strlen(first->path));
    return source_relative_path(layer->arena, layer->folder.entry->path, path);
}

Error *layer_fetch(const Layer *layer, const char *url, Location *out_location) {
    const BuildHooks *hooks = &layer->build->options->hooks;
    if (!hooks->fetch_remote)
        return error_new(ERROR_INVALID, "remote bases and files are not enabled");
    const char *path = nullptr;
    TRY(hooks->fetch_remote(hooks->context, layer->arena, url, &out_location->source, &path));
    return source_resolve(out_location->source, nullptr, path, &out_location->entry);
}

Error *layer_locate(const Layer *layer, const char *path, const Node *asker,
                    Location *out_location) {
    Location found = *out_location = layer->folder;
    if (!*path)
        return error_at(&asker->origin, "the path is empty");
    TRY(error_locate(source_resolve(found.source, found.entry, path, &found.entry),
                     &asker->origin));
    if (found.entry->kind == SOURCE_ABSENT && path_is_remote(path))
        TRY(error_locate(layer_fetch(layer, path, &found), &asker->origin));
    if (found.entry->kind != SOURCE_ABSENT) {
        *out_location = found;
        return nullptr;
    }
    Error *error =
        error_at(&asker->origin, "%s does not exist", location_label(layer->arena, found));
    const char *suggestion = suggest_path(layer, found);
    return suggestion ? error_hint(error, "Did you mean %s?", suggestion) : error;
}

Error *layer_check_reach(const Layer *layer, Location file, const Node *asker) {
    if (layer->build->options->load_anywhere || !layer->file_name ||
        file.source != layer->folder.source || source_is_within(file.entry, layer->folder.entry))
        return nullptr;
    return error_hint(error_at(&asker->origin, "%s is outside the kustomization's folder",
                               location_label(layer->arena, file)),
                      "Move it, or pass --load-restrictor LoadRestrictionsNone.");
}

Error *layer_locate_file(const Layer *layer, const char *path, const Node *asker,
                         Location *out_file) {
    TRY(layer_locate(layer, path, asker, out_file));
    return layer_check_reach(layer, *out_file, asker);
}

void text_clear(Text *text) {
    buffer_clear(&text->bytes);
}

Error *location_read(Arena *arena, Location file, const Node *asker, Text *out_text) {
    out_text->start =
        (Origin){.file = location_label(arena, file),
                 .step = asker && asker->origin.step ? asker->origin.step : "resources",
                 .line = 1,
                 .column = 1};
    return error_locate(source_read_entry(file.source, file.entry, &out_text->bytes),
                        asker ? &asker->origin : nullptr);
}

Error *layer_read(const Layer *layer, const char *path, const Node *asker, Text *out_text) {
    Location file;
    TRY(layer_locate_file(layer, path, asker, &file));
    return location_read(layer->arena, file, asker, out_text);
}

void text_from_string(const Node *string, bool trim, Text *out_text) {
    const char *start = string->text;
    const char *end = start + string->length;
    out_text->start = string->origin;
    out_text->start.earlier = nullptr;
    /* Several lines were written as a block, which starts on the next line, indented. */
    if (strchr(start, '\n')) {
        out_text->start.line++;
        out_text->start.column += string->key ? 2 : 0;
    }
    for (; trim && start < end && isspace((uint8_t)*start); start++)
        out_text->start.line += *start == '\n';
    while (trim && end > start && isspace((uint8_t)end[-1]))
        end--;
    buffer_append(&out_text->bytes, start, (size_t)(end - start));
}

static Error *parse_settings(Arena *arena, const Text *text, unsigned flags, Node **out_root) {
    Vector documents = {};
    TRY(yaml_parse_at(arena, &text->start, text->bytes.data, text->bytes.length,
                      flags | YAML_1_1_BOOLEANS | YAML_FIRST_DOCUMENT, &documents));
    *out_root = documents.count > 0 ? documents.items[0] : node_new(arena, NODE_NULL, &text->start);
    return nullptr;
}

Error *text_parse_settings(Arena *arena, const Text *text, Node **out_root) {
    return parse_settings(arena, text, YAML_LAST_KEY_WINS, out_root);
}

Error *layer_read_settings(const Layer *layer, const Node *path, Node **out_root) {
    AUTO_TEXT Text text = {};
    TRY(layer_read(layer, path->text, path, &text));
    bool is_strict = path->parent && text_equal(path->parent->key, "configurations");
    return parse_settings(layer->arena, &text, is_strict ? 0 : YAML_LAST_KEY_WINS, out_root);
}
