/* manifests.c: from text to the objects that it defines. */
#include <string.h>

#include "transform/base/text.h"
#include "transform/edit/imprint.h"
#include "transform/edit/value.h"
#include "transform/kustomize/layer.h"
#include "transform/tree/json.h"
#include "transform/tree/yaml.h"

static const char separator[] = "\n---";

/* kustomize cuts the text at each line that starts with "---", before it parses anything. */
static Error *parse_parts(Render *render, const Text *text, Vector *out_documents) {
    Origin start = text->start;
    const char *at = buffer_text(&text->bytes);
    const char *end = at + text->bytes.length;
    for (;;) {
        const char *cut = memmem(at, (size_t)(end - at), separator, strlen(separator));
        const char *line_end = cut ? memchr(cut + 1, '\n', (size_t)(end - cut - 1)) : nullptr;
        size_t length = (size_t)((line_end ? cut + 1 : end) - at);
        size_t first = out_documents->count;
        TRY(yaml_parse_at(render->arena, &start, at, length, YAML_AS_WRITTEN, out_documents));
        if (out_documents->count > first)
            imprint_keep_text(render, out_documents->items[first], at, length);
        if (!line_end)
            return nullptr;
        start.line += text_count_lines(at, length);
        const char *rest = cut + strlen(separator);
        rest += strspn(rest, " \t\r");
        if (rest != line_end && *rest != '#')
            return error_at(&start, "only a comment may follow \"---\" on its line");
        start.line++;
        at = line_end + 1;
    }
}

/* A comment of JSON beside a field, or on the line above, may say how the field merges. */
static void read_schema_comments(Render *render, const Text *text) {
    Origin line = text->start;
    const char *counted = buffer_text(&text->bytes);
    for (const char *at = counted; (at = strchr(at, '#')); at = strchrnul(at, '\n')) {
        const char *json = at + strspn(at, "# ");
        size_t length = strcspn(json, "\n");
        Node *definition = nullptr;
        if (*json == '{')
            error_free(json_parse(render->arena, json, length, &definition));
        if (!node_find(definition, "$ref") && !node_find(definition, "type"))
            continue;
        const char *before = at;
        while (before > counted && before[-1] == ' ')
            before--;
        line.line += text_count_lines(counted, (size_t)(at - counted));
        Origin field = line;
        field.line += before == text->bytes.data || before[-1] == '\n';
        schemas_add_comment(render->arena, &render->schemas, &field, definition);
        counted = at;
    }
}

Error *manifests_parse(const Layer *layer, const Text *text, Vector *out_documents) {
    TRY(parse_parts(layer->render, text, out_documents));
    read_schema_comments(layer->render, text);
    const BuildHooks *hooks = &layer->build->options->hooks;
    VECTOR_EACH (Node, document, out_documents)
        if (hooks->decrypt_document && node_find(document, "sops"))
            TRY(hooks->decrypt_document(hooks->context, layer->arena, document));
    return nullptr;
}

static Error *lacks(const Node *object, const Node *map, const char *key, const char *path) {
    Error *error = error_at(&(map ? map : object)->origin, "the object has no %s", path);
    NearMiss near = {.wanted = key};
    NODE_EACH (field, node_is_map(map) ? map : nullptr)
        if (!text_equal(field->key, key))
            near_miss_offer(&near, field->key);
    return near.best ? error_hint(error, "Did you mean \"%s\" for \"%s\"?", key, near.best) : error;
}

Error *manifests_check_object(const Node *object) {
    if (!node_is_map(object))
        return error_at(&object->origin, "the document is not a Kubernetes object, which is a map");
    const char *kind = NODE_TEXT(object, "kind");
    const Node *metadata = node_find(object, "metadata");
    if (!*kind)
        return lacks(object, object, "kind", "kind");
    if (text_ends_with(kind, "List") || *NODE_TEXT(metadata, "name"))
        return nullptr;
    return metadata ? lacks(object, metadata, "name", "metadata.name")
                    : lacks(object, object, "metadata", "metadata.name");
}

/* kustomize passes a list's items through JSON, which quotes every string and brackets the rest. */
static void style_as_json(Node *node) {
    if (node->kind >= NODE_STRING)
        node->style = node->kind == NODE_STRING ? STYLE_QUOTED : STYLE_FLOW;
    NODE_EACH (child, node)
        style_as_json(child);
}

static Error *queue_items(Arena *arena, Node *list, bool through_json, Vector *queue) {
    Node *items = node_find(list, "items");
    if (!node_is_list(items) && !node_is_nothing(items))
        return value_expected(items, "a list");
    if (through_json) {
        TRY(yaml_resolve(arena, list, RESOLVE_ONLY));
        style_as_json(list);
    }
    NODE_EACH (item, items)
        vector_push(arena, queue, item);
    if (node_is_list(items))
        node_set_items(arena, items, nullptr, 0);
    return nullptr;
}

static bool is_sole_list(const Text *text, const Vector *documents) {
    return documents->count == 1 && node_find(documents->items[0], "items") &&
           TEXT_IS_ONE_OF(NODE_TEXT(documents->items[0], "kind"), "List", "ResourceList") &&
           !text_contains(buffer_text(&text->bytes), separator);
}

Error *manifests_unwrap(const Layer *layer, const Text *text, const Vector *documents,
                        Vector *out_objects) {
    Vector queue = *documents;
    if (is_sole_list(text, documents)) {
        queue = (Vector){};
        TRY(queue_items(layer->arena, documents->items[0], false, &queue));
    }
    VECTOR_EACH (Node, object, &queue) {
        if (object->kind == NODE_NULL || (object->kind >= NODE_MAP && object->length == 0))
            continue;
        TRY(manifests_check_object(object));
        if (text_ends_with(NODE_TEXT(object, "kind"), "List") && node_find(object, "items"))
            TRY(queue_items(layer->arena, object, true, &queue));
        else
            vector_push(layer->arena, out_objects, object);
    }
    return nullptr;
}

Error *manifests_read(const Layer *layer, const Text *text, Vector *out_objects) {
    Vector documents = {};
    TRY(manifests_parse(layer, text, &documents));
    return manifests_unwrap(layer, text, &documents, out_objects);
}

bool manifests_are_inline(const Node *entry) {
    return !*entry->text || *entry->text == '{' || strchr(entry->text, '\n');
}
