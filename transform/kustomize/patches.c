/* patches.c: reads patches in their three forms, and finds what they apply to. */
#include <string.h>

#include "transform/base/text.h"
#include "transform/edit/patch.h"
#include "transform/edit/selector.h"
#include "transform/edit/value.h"
#include "transform/kustomize/steps.h"
#include "transform/tree/json.h"

static Error *read_text(const Layer *layer, const Node *entry, const char *text_key, bool trim,
                        Text *out_text) {
    const Node *path = node_find(entry, "path");
    const Node *inline_text = node_find(entry, text_key);
    if (inline_text)
        text_from_string(inline_text, trim, out_text);
    if (text_is_empty(node_text(path)) == (out_text->bytes.length == 0))
        return error_at(&entry->origin, "a patch needs either `path` or `%s`", text_key);
    return out_text->bytes.length > 0 ? nullptr : layer_read(layer, path->text, path, out_text);
}

/* A text that starts with a bracket must be JSON. The YAML reader gives its lines, if it can. */
static Error *parse_json_form(Arena *arena, const Text *text, Node **out_operations) {
    Error *error = json_parse(arena, text->bytes.data, text->bytes.length, out_operations);
    if (error)
        return error_hint(error_locate(error, &text->start),
                          "A patch that starts with \"[\" must be JSON, with quotes.");
    node_set_origins(*out_operations, &text->start);
    error_free(text_parse_settings(arena, text, out_operations));
    return nullptr;
}

static bool is_json_form(const Text *text) {
    const char *bytes = buffer_text(&text->bytes);
    return bytes[strspn(bytes, " \t\r\n")] == '[';
}

static Error *parse_operations(const Layer *layer, const Text *text, Node **out_operations) {
    TRY((is_json_form(text) ? parse_json_form : text_parse_settings)(layer->arena, text,
                                                                     out_operations));
    if (!node_is_list(*out_operations) && !node_is_nothing(*out_operations))
        return value_expected(*out_operations, "a list of operations");
    NODE_EACH (operation, *out_operations)
        if (!node_is_map(operation))
            return error_at(&operation->origin, "an operation must be a map");
    return nullptr;
}

static Error *select_targets(const Layer *layer, const Node *target, Vector *out) {
    ResourceSet *set = &layer->harvest->set;
    Selector *selector = nullptr;
    TRY(selector_parse(layer->arena, target, &selector));
    selector_select(selector, set, out);
    if (out->count > 0)
        return nullptr;
    ResourceId wanted = resource_id_of_pattern(target);
    const char *suggestion = resource_set_suggest(set, &wanted);
    render_warn(layer->render, &target->origin, "the patch's target matches nothing%s%s",
                suggestion ? ". " : "", suggestion ? suggestion : "");
    return nullptr;
}

static Error *apply_operations(const Layer *layer, const Node *entry, const Node *operations,
                               bool remembers_id) {
    const Node *target = node_find(entry, "target");
    if (operations->length == 0)
        return nullptr;
    if (!target)
        return error_at(&entry->origin, "a JSON patch needs a `target`");
    AUTO_VECTOR Vector resources = {};
    TRY(select_targets(layer, target, &resources));
    VECTOR_EACH (Resource, resource, &resources) {
        if (remembers_id)
            resource_remember_id(layer->render, resource);
        TRY(patch_json(&layer->harvest->set, resource, operations));
    }
    return nullptr;
}

/* Applies a patch to the one object that has, or had, the patch's own identity. */
static Error *merge_by_identity(const Layer *layer, Node *patch, unsigned flags) {
    ResourceSet *set = &layer->harvest->set;
    ResourceId wanted = resource_new(layer->render, patch)->id;
    const Node *name = NODE_GET(patch, "metadata", "name");
    const Origin *origin = name ? &name->origin : &patch->origin;
    Resource *resource = nullptr;
    TRY(resource_set_find(set, &wanted, origin, &resource));
    if (resource)
        return patch_merge(set, resource, patch, flags);
    return resource_set_hint(set, &wanted,
                             error_at(origin, "the patch targets %s, which no resource defines",
                                      resource_id_describe(layer->render, &wanted)));
}

static Error *merge_by_target(const Layer *layer, const Node *target, const Vector *patches,
                              unsigned flags) {
    if (patches->count > 1)
        return error_at(&((const Node *)patches->items[1])->origin,
                        "a patch with a `target` must be one document");
    ResourceSet *set = &layer->harvest->set;
    AUTO_VECTOR Vector resources = {};
    TRY(select_targets(layer, target, &resources));
    VECTOR_EACH (Resource, resource, &resources)
        TRY(patch_merge(set, resource, patches->items[0],
                        flags | PATCH_STRING_METADATA | PATCH_NULL_REMOVES));
    return resource_set_check_renamed(set);
}

static Error *apply_merges(const Layer *layer, const Node *entry, const Vector *patches) {
    const Node *options = node_find(entry, "options");
    unsigned flags =
        (node_bool(node_find(options, "allowNameChange"), false) ? PATCH_MAY_RENAME : 0) |
        (node_bool(node_find(options, "allowKindChange"), false) ? PATCH_MAY_CHANGE_KIND : 0);
    const Node *target = node_find(entry, "target");
    if (target && patches->count > 0)
        return merge_by_target(layer, target, patches, flags);
    VECTOR_EACH (Node, patch, patches)
        TRY(merge_by_identity(layer, patch, flags));
    return nullptr;
}

Error *patches_apply(const Layer *layer, const Node *entry) {
    AUTO_TEXT Text text = {};
    TRY(read_text(layer, entry, "patch", true, &text));
    Vector documents = {};
    if (!is_json_form(&text))
        TRY(manifests_parse(layer, &text, &documents));
    if (is_json_form(&text) || (documents.count > 0 && node_is_list(documents.items[0]))) {
        Node *operations = nullptr;
        TRY(parse_operations(layer, &text, &operations));
        return apply_operations(layer, entry, operations, true);
    }
    Vector patches = {};
    TRY(manifests_unwrap(layer, &text, &documents, &patches));
    return apply_merges(layer, entry, &patches);
}

static Error *load_strategic(const Layer *layer, const Node *entry, Vector *out_patches) {
    AUTO_TEXT Text text = {};
    if (manifests_are_inline(entry))
        text_from_string(entry, false, &text);
    else
        TRY(layer_read(layer, entry->text, entry, &text));
    return manifests_read(layer, &text, out_patches);
}

Error *patches_apply_strategic(const Layer *layer, const Node *entries, const Node *extra) {
    Vector patches = {};
    NODE_EACH (entry, entries)
        TRY(load_strategic(layer, entry, &patches));
    if (extra)
        TRY(load_strategic(layer, extra, &patches));
    if (patches.count == 0)
        return error_at(&(entries ? entries : extra)->origin, "all of these patches are empty");
    VECTOR_EACH (Node, patch, &patches)
        TRY(merge_by_identity(layer, patch, PATCH_STRING_METADATA));
    return resource_set_check_renamed(&layer->harvest->set);
}

Error *patches_apply_json(const Layer *layer, const Node *entry, const char *text_key) {
    if (!*NODE_TEXT(entry, "target", "name"))
        return error_at(&entry->origin, "a JSON patch of this form needs `target.name`");
    AUTO_TEXT Text text = {};
    Node *operations = nullptr;
    TRY(read_text(layer, entry, text_key, false, &text));
    TRY(parse_operations(layer, &text, &operations));
    if (node_count(operations) == 0)
        return error_at(&text.start, "the patch is empty");
    return apply_operations(layer, entry, operations, false);
}
