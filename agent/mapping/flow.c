#include "agent/mapping/flow.h"

#include "transform/edit/mapping.h"

typedef struct Hop {
    const Flow *flow;
    const Mapping *mapping;
    const struct Hop *next; /* The one that it feeds, on the way to where the search began. */
} Hop;

static bool has_hop(const Vector *hops, const Mapping *mapping) {
    VECTOR_EACH (const Hop, hop, hops)
        if (hop->mapping == mapping)
            return true;
    return false;
}

static void add_feeders(Arena *arena, const Vector *flows, const Hop *reader, Vector *hops) {
    VECTOR_EACH (const Flow, flow, flows) {
        if (!flow->target || !reader->flow->source ||
            !follow_same_object(flow->target, reader->flow->source))
            continue;
        VECTOR_EACH (const Mapping, mapping, flow->mappings) {
            if (!mapping_feeds(mapping, reader->mapping) || has_hop(hops, mapping))
                continue;
            Hop *hop = ARENA_NEW(arena, Hop);
            *hop = (Hop){flow, mapping, reader};
            vector_push(arena, hops, hop);
        }
    }
}

/* Every mapping whose values can reach this one, nearest first. */
static Vector find_upstream(Arena *arena, const Vector *flows, const Flow *flow,
                            const Mapping *mapping) {
    Hop *start = ARENA_NEW(arena, Hop);
    *start = (Hop){flow, mapping, nullptr};
    Vector hops = {};
    add_feeders(arena, flows, start, &hops);
    VECTOR_EACH (const Hop, hop, &hops)
        add_feeders(arena, flows, hop, &hops);
    return hops;
}

static const char *describe_way(Arena *arena, const Hop *hop) {
    AUTO_BUFFER Buffer names = {};
    for (; hop; hop = hop->next)
        buffer_format(&names, "%s%s", hop->flow->name, hop->next ? " -> " : "");
    return arena_strdup(arena, names.data);
}

const char *flow_find_cycle(Arena *arena, const Vector *flows, const Flow *flow) {
    VECTOR_EACH (const Mapping, mapping, flow->mappings) {
        Vector upstream = find_upstream(arena, flows, flow, mapping);
        VECTOR_EACH (const Hop, hop, &upstream)
            if (hop->mapping == mapping)
                return describe_way(arena, hop);
    }
    return nullptr;
}

bool flow_is_fed_secrets(const Vector *flows, const Flow *flow) {
    AUTO_ARENA Arena arena = {};
    VECTOR_EACH (const Mapping, mapping, flow->mappings) {
        Vector upstream = find_upstream(&arena, flows, flow, mapping);
        VECTOR_EACH (const Hop, hop, &upstream)
            if (hop->flow->reads_secret)
                return true;
    }
    return false;
}
