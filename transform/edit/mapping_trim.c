#include "transform/edit/mapping_trim.h"

#include <string.h>

#include "transform/base/text.h"
#include "transform/base/vector.h"
#include "transform/tree/json.h"

bool mapping_wrote(const Node *node) {
    return node->origin.step != nullptr;
}

static const Node *first_written(const Node *node) {
    if (mapping_wrote(node))
        return node;
    NODE_EACH (child, node) {
        const Node *written = first_written(child);
        if (written)
            return written;
    }
    return nullptr;
}

static void keep_whole(Arena *arena, Node *node, const Origin *cause) {
    if (mapping_wrote(node))
        return;
    Origin origin = {cause->file, "mapping, kept from the target", .line = cause->line,
                     .column = cause->column};
    node_record_writer(arena, node, &origin);
    NODE_EACH (child, node)
        keep_whole(arena, child, cause);
}

/* `sets` holds each manager's fieldsV1 node for one place in the object. */
static bool has_member(const Vector *sets, const char *prefix) {
    VECTOR_EACH (const Node, set, sets)
        NODE_EACH (member, set)
            if (text_starts_with(member->key, prefix))
                return true;
    return false;
}

/* The fields of a "k:" member, if they are those of `item`. */
static const Node *matching_key(Arena *arena, const Node *member, const Node *item) {
    Node *key = nullptr;
    if (text_starts_with(member->key, "k:"))
        error_free(json_parse(arena, member->key + 2, strlen(member->key + 2), &key));
    if (!node_is_map(key))
        return nullptr;
    NODE_EACH (field, key)
        if (!text_equal(node_text(field), node_text(node_find(item, field->key))))
            return nullptr;
    return key;
}

/* Also keeps the key fields of a list's item. */
static Vector sets_below(Arena *arena, const Vector *sets, Node *child, const Origin *cause) {
    Vector below = {};
    bool in_map = node_is_map(child->parent);
    const char *name = in_map ? arena_format(arena, "f:%s", child->key) : nullptr;
    VECTOR_EACH (const Node, set, sets) {
        NODE_EACH (member, set) {
            const Node *key = in_map ? nullptr : matching_key(arena, member, child);
            if (key || (in_map && text_equal(member->key, name)))
                vector_push(arena, &below, member);
            NODE_EACH (field, key)
                if (node_find(child, field->key))
                    keep_whole(arena, node_find(child, field->key), cause);
        }
    }
    return below;
}

static bool is_atomic(const Node *node, const Vector *sets) {
    if (node_is_list(node))
        return !has_member(sets, "k:") && !has_member(sets, "v:");
    /* With nothing to show which of an item's fields are its key, all are sent. */
    if (sets->count == 0)
        return node_is_list(node->parent);
    return node->parent && !has_member(sets, "f:") && !has_member(sets, ".");
}

static void trim(Arena *arena, Node *node, const Vector *sets) {
    for (size_t i = node_count(node); i-- > 0;) {
        Node *child = node->children[i];
        const Node *written = first_written(child);
        if (!written) {
            node_remove(child);
        } else if (written != child) {
            Origin cause = written->origin;
            Vector below = sets_below(arena, sets, child, &cause);
            if (is_atomic(child, &below))
                keep_whole(arena, child, &cause);
            else
                trim(arena, child, &below);
        }
    }
}

void mapping_trim(Arena *arena, Node *object, const Node *managed_fields) {
    Vector sets = {};
    NODE_EACH (entry, managed_fields)
        if (node_is_map(node_find(entry, "fieldsV1")))
            vector_push(arena, &sets, node_find(entry, "fieldsV1"));
    trim(arena, object, &sets);
}
