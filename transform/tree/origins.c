#include "transform/tree/origins.h"

#include "transform/base/text.h"
#include "transform/base/vector.h"

/* Each node is a header, which holds its secret marks and its number of writers, then each
 * writer's place and line. A place is the position of a (file, step) pair among those seen so
 * far; the next free position introduces a new pair. */
enum {
    MARK_BITS = 2,
    MARKS = NODE_SECRET | NODE_SECRET_KEY,
    MOST_WRITERS = 16,
};

static bool same_text(const char *left, const char *right) {
    return left == right || text_equal(left, right);
}

static void pack_place(Buffer *out, Vector *places, const Origin *origin) {
    for (size_t position = places->count; position-- > 0;) {
        const Origin *place = places->items[position];
        if (same_text(place->file, origin->file) && same_text(place->step, origin->step)) {
            pack_number(out, position);
            return;
        }
    }
    pack_number(out, places->count);
    pack_text(out, origin->file);
    pack_text(out, origin->step ? origin->step : "");
    vector_push(nullptr, places, origin);
}

static size_t count_writers(const Origin *origin) {
    size_t count = 0;
    for (; origin && origin->file && count < MOST_WRITERS; origin = origin->earlier)
        count++;
    return count;
}

static void pack_node(Buffer *out, Vector *places, const Node *node) {
    size_t writers = count_writers(&node->origin);
    pack_number(out, writers << MARK_BITS | (node->flags & MARKS));
    for (const Origin *origin = &node->origin; writers > 0; writers--, origin = origin->earlier) {
        pack_place(out, places, origin);
        pack_number(out, origin->line);
    }
    NODE_EACH (child, node)
        pack_node(out, places, child);
}

void origins_pack(Buffer *out, const Node *root) {
    AUTO_VECTOR Vector places = {};
    pack_node(out, &places, root);
}

static void unpack_writer(Unpacker *in, Vector *places, Origin *origin) {
    size_t position = unpack_number(in);
    if (position < places->count) {
        const Origin *place = places->items[position];
        origin->file = place->file;
        origin->step = place->step;
    } else {
        origin->file = unpack_text(in);
        origin->step = unpack_text(in);
        vector_push(nullptr, places, origin);
    }
    origin->line = (uint32_t)unpack_number(in);
}

static void unpack_node(Arena *arena, Unpacker *in, Vector *places, Node *node) {
    uint64_t header = unpack_number(in);
    node->flags |= header & MARKS;
    Origin *origin = &node->origin;
    for (uint64_t writers = header >> MARK_BITS; writers > 0 && !in->failed; writers--) {
        unpack_writer(in, places, origin);
        if (writers > 1) {
            Origin *earlier = ARENA_NEW(arena, Origin);
            origin->earlier = earlier;
            origin = earlier;
        }
    }
    NODE_EACH (child, node)
        unpack_node(arena, in, places, child);
}

bool origins_unpack(Arena *arena, Bytes packed, Node *root) {
    Unpacker in = {.rest = packed};
    AUTO_VECTOR Vector places = {};
    unpack_node(arena, &in, &places, root);
    return !in.failed && in.rest.length == 0;
}
