/* provenance.c: the annotations that tell where an object came from and what transformed it. */
#include <string.h>

#include "transform/base/text.h"
#include "transform/edit/bookkeeping.h"
#include "transform/edit/imprint.h"
#include "transform/edit/value.h"
#include "transform/kustomize/layer.h"

/* Appends a path, with "." and ".." worked out in the text alone. */
static void append_path(Buffer *out, const char *path) {
    for (; *path; path += strspn(path, "/")) {
        size_t length = strcspn(path, "/");
        const char *slash = strrchr(buffer_text(out), '/');
        const char *last = slash ? slash + 1 : buffer_text(out);
        if (length == 2 && text_starts_with(path, "..") && *last && !text_equal(last, ".."))
            buffer_set_length(out, slash ? (size_t)(slash - buffer_text(out)) : 0);
        else if (length > 1 || (length == 1 && *path != '.'))
            buffer_format(out, "%s%.*s", out->length > 0 ? "/" : "", (int)length, path);
        path += length;
    }
}

/* Appends the way to the layer's folder. Returns the URL of the remote base it is in, if any. */
static const char *append_folder(Buffer *out, const Layer *layer) {
    if (!layer->parent)
        return nullptr;
    if (layer->folder.source != layer->parent->folder.source) {
        append_path(out, layer->folder.entry->path);
        return layer->entry->text;
    }
    const char *url = append_folder(out, layer->parent);
    append_path(out, layer->entry->text);
    return url;
}

/* "https://host/repo//folder?ref=v1" has the repository "https://host/repo" and the ref "v1". */
static void put_repository(Arena *arena, Node *origin, const char *url, const char *name) {
    node_put_string(arena, origin, "repo",
                    name ? arena_copy(arena, name, strcspn(name, "?")) : nullptr);
    const char *query = strchr(url, '?');
    const char *ref = query ? strstr(query, "ref=") : nullptr;
    if (ref)
        node_put_string(
            arena, origin, "ref",
            arena_copy(arena, ref + strlen("ref="), strcspn(ref, "&") - strlen("ref=")));
}

const Node *provenance_of_file(const Layer *layer, const char *path) {
    if (!layer->build->tracks_provenance)
        return nullptr;
    AUTO_BUFFER Buffer joined = {};
    const char *url = append_folder(&joined, layer);
    append_path(&joined, path);
    Node *origin = node_new(layer->arena, NODE_MAP, nullptr);
    node_put_string(layer->arena, origin, "path", buffer_text(&joined));
    if (url)
        put_repository(layer->arena, origin, url, layer->folder.source->name);
    return origin;
}

/* Turns the origin of a file into that of the plugin which the file configures. */
static Node *configured_by(Arena *arena, const Node *file, const char *api_version,
                           const char *kind) {
    Node *origin = node_clone(arena, file);
    node_remove(node_find(origin, "path"));
    node_put_string(arena, origin, "configuredIn", node_text(node_find(file, "path")));
    Node *plugin = node_put_map(arena, origin, "configuredBy");
    node_put_string(arena, plugin, "apiVersion", api_version);
    node_put_string(arena, plugin, "kind", kind);
    return origin;
}

const Node *provenance_of_field(const Layer *layer, const char *plugin_kind) {
    const Node *file = provenance_of_file(layer, layer->file_name ? layer->file_name : "");
    return file ? configured_by(layer->arena, file, "builtin", plugin_kind) : nullptr;
}

const Node *provenance_of_plugin(const Layer *layer, const Resource *plugin) {
    if (!plugin->provenance)
        return nullptr;
    Node *origin = configured_by(layer->arena, plugin->provenance,
                                 NODE_TEXT(plugin->root, "apiVersion"), plugin->id.gvk.kind);
    Node *identity = node_find(origin, "configuredBy");
    node_put_string(layer->arena, identity, "name", plugin->id.name);
    if (*plugin->id.namespace)
        node_put_string(layer->arena, identity, "namespace", plugin->id.namespace);
    return origin;
}

void provenance_add_transformer(const Layer *layer, const Node *provenance) {
    if (!provenance)
        return;
    VECTOR_EACH (Resource, resource, resource_set_all(&layer->harvest->set)) {
        /* kustomize rewrites the annotations, as strings, to note it. */
        value_stringify_map(layer->arena, NODE_GET(resource->root, "metadata", "annotations"));
        if (resource->provenance)
            vector_push(layer->arena, &resource->transformations, provenance);
        else
            resource->provenance = provenance;
        imprint_annotations_remade(layer->render, resource);
    }
}

const Node *provenance_option(const Layer *top, const char *name) {
    NODE_EACH (option, node_find(top->kustomization, "buildMetadata"))
        if (text_equal(option->text, name))
            return option;
    return nullptr;
}

static void annotate(const Layer *top, const Resource *resource, const char *key,
                     const char *option_name, const char *(*describe)(Arena *, const Resource *)) {
    Arena *arena = top->arena;
    Node *metadata = node_find(resource->root, "metadata");
    const Node *option = provenance_option(top, option_name);
    if (!option)
        node_remove(NODE_GET(metadata, "annotations", key));
    const char *text = option ? describe(arena, resource) : nullptr;
    if (text)
        node_put(arena, node_ensure(arena, metadata, "annotations", NODE_MAP, &option->origin), key,
                 node_new_string(arena, text, &option->origin));
}

void provenance_annotate(const Layer *top, const Resource *resource) {
    annotate(top, resource, ORIGIN_ANNOTATION, "originAnnotations", bookkeeping_origin);
    annotate(top, resource, TRANSFORMATIONS_ANNOTATION, "transformerAnnotations",
             bookkeeping_transformations);
}
