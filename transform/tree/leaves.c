#include "transform/tree/leaves.h"

#include <string.h>

#include "transform/base/text.h"
#include "transform/tree/json.h"
#include "transform/tree/path.h"

/* The first row that fits wins, so that paths agree with the API server's merge keys. */
static const struct {
    const char *list; /* nullptr: any list. */
    const char *field;
} key_fields[] = {
    {"ports", "containerPort"},
    {"ports", "port"},
    {"volumeMounts", "mountPath"},
    {"volumeDevices", "devicePath"},
    {"hostAliases", "ip"},
    {"topologySpreadConstraints", "topologyKey"},
    {"conditions", "type"},
    {"ownerReferences", "uid"},
    {nullptr, "name"},
};

bool node_is_leaf(const Node *node) {
    return node_count(node) == 0;
}

static bool can_name_an_item(const Node *value) {
    const char *text = node_text(value);
    return !text_is_empty(text) && !(value->flags & NODE_SECRET) && !strpbrk(text, "[]\n");
}

static bool tells_items_apart(const Node *list, const char *field) {
    AUTO_MAP Map seen = {};
    NODE_EACH (item, list) {
        const Node *value = node_find(item, field);
        if (!can_name_an_item(value) || map_get(&seen, value->text))
            return false;
        if (node_count(list) > 1)
            map_put(nullptr, &seen, value->text, value);
    }
    return true;
}

const char *list_key_field(const Node *list) {
    if (!node_is_list(list) || !node_is_map(node_at(list, 0)))
        return nullptr;
    for (size_t i = 0; i < ARRAY_LENGTH(key_fields); i++) {
        bool fits = !key_fields[i].list || text_equal(key_fields[i].list, list->key);
        if (fits && tells_items_apart(list, key_fields[i].field))
            return key_fields[i].field;
    }
    return nullptr;
}

void leaf_path_extend(Buffer *path, const Node *parent, size_t position, const char *key_field) {
    const Node *child = parent->children[position];
    const char *dot = path->length > 0 ? "." : "";
    if (node_is_map(parent) && (child->flags & NODE_SECRET_KEY))
        buffer_format(path, "%s[" SECRET_MASK " %zu]", dot, position);
    else if (node_is_map(parent))
        path_append_key(path, child->key);
    else if (key_field)
        buffer_format(path, "%s[%s=%s]", dot, key_field, NODE_TEXT(child, key_field));
    else
        buffer_format(path, "%s%zu", dot, position);
}

static void append_path(Buffer *path, const Node *node) {
    if (!node->parent)
        return;
    append_path(path, node->parent);
    leaf_path_extend(path, node->parent, node_position(node), list_key_field(node->parent));
}

char *leaf_path(Arena *arena, const Node *node) {
    AUTO_BUFFER Buffer path = {};
    append_path(&path, node);
    return arena_strdup(arena, buffer_text(&path));
}

bool leaf_path_within(const char *path, const char *ancestor) {
    if (!text_starts_with(path, ancestor))
        return false;
    char next = path[strlen(ancestor)];
    return next == '\0' || next == '.' || *ancestor == '\0';
}

static void walk(Node *node, Buffer *path, LeafVisitor *visit, void *context) {
    if (node_is_leaf(node)) {
        visit(context, node, buffer_text(path));
        return;
    }
    size_t own_length = path->length;
    const char *key_field = list_key_field(node);
    for (size_t position = 0; position < node->length; position++) {
        leaf_path_extend(path, node, position, key_field);
        walk(node->children[position], path, visit, context);
        buffer_set_length(path, own_length);
    }
}

void leaves_walk(Node *node, LeafVisitor *visit, void *context) {
    AUTO_BUFFER Buffer path = {};
    append_path(&path, node);
    walk(node, &path, visit, context);
}

char *leaf_show(Arena *arena, const Node *node) {
    if (node_holds_secret(node))
        return arena_strdup(arena, SECRET_MASK);
    if (node_text(node))
        return arena_strdup(arena, node->text);
    return json_text(arena, node, JSON_SORTED);
}
