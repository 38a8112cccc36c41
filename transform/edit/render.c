#include "transform/edit/render.h"

#include "transform/tree/yaml.h"

enum {
    COPIED_NODE_LIMIT = 4 * 1000 * 1000,
    COPIED_MIB_LIMIT = 256,
};

/* Returns whether the tree stays within the depth limit. */
static bool count_nodes(Render *render, const Node *node, int depth) {
    render->copied_nodes++;
    render->copied_bytes += node_is_scalar(node) ? node->length : 0;
    NODE_EACH (child, node)
        if (depth >= YAML_DEPTH_LIMIT || !count_nodes(render, child, depth + 1))
            return false;
    return true;
}

Error *render_count_copy(Render *render, const Node *copy) {
    int depth = 0;
    for (const Node *ancestor = copy->parent; ancestor; ancestor = ancestor->parent)
        depth++;
    if (!count_nodes(render, copy, depth))
        return error_at(&copy->origin, "nesting is over the limit of %d levels", YAML_DEPTH_LIMIT);
    if (render->copied_nodes > COPIED_NODE_LIMIT)
        return error_at(&copy->origin, "patches and replacements copy over the limit of %d values",
                        COPIED_NODE_LIMIT);
    if (render->copied_bytes > (size_t)COPIED_MIB_LIMIT << 20)
        return error_at(&copy->origin, "patches and replacements copy over the limit of %d MiB",
                        COPIED_MIB_LIMIT);
    return nullptr;
}

void render_warn(Render *render, const Origin *origin, const char *format, ...) {
    AUTO_BUFFER Buffer text = {};
    BUFFER_FORMAT_ARGUMENTS(&text, format);
    AUTO_ERROR Error *located = error_at(origin, "%s", buffer_text(&text));
    if (map_get(&render->warned, located->message))
        return;
    const char *warning = arena_strdup(render->arena, located->message);
    map_put(render->arena, &render->warned, warning, warning);
    vector_push(render->arena, &render->warnings, warning);
}

const char *render_place(Render *render, const Origin *origin) {
    if (!origin->file)
        return "built in";
    return arena_format(render->arena, "%s:%u", origin->file, origin->line);
}
