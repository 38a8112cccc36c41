#include "agent/daemon/errand/drops.h"

#include "agent/plan/marks.h"
#include "transform/base/digest.h"
#include "transform/edit/dropped.h"
#include "transform/tree/leaves.h"

static const char *cause_of(Arena *arena, const ObjectId *id, const Node *crd,
                            const DroppedLeaf *by_schema) {
    if (by_schema)
        return arena_format(
            arena,
            "the server drops %s, because the CRD %s declares no such field under "
            "%s; set x-kubernetes-preserve-unknown-fields: true there (kubebuilder: "
            "+kubebuilder:pruning:PreserveUnknownFields)",
            leaf_path(arena, by_schema->leaf), NODE_TEXT(crd, "metadata", "name"),
            by_schema->schema_path);
    if (group_is_builtin(id->group))
        return "the server drops it: its feature gate is off, or a webhook removes it; "
               "enable the gate, or remove it from git";
    return "the server drops it: a webhook removes it, or its CRD lacks "
           "x-kubernetes-preserve-unknown-fields there; mend that, or remove it from git";
}

bool drops_explain(Arena *arena, const ObjectId *id, const Node *object, const Node *crd,
                   const Vector *leaves, Vector *out_findings) {
    Vector foreseen = {};
    if (crd && leaves->count > 0)
        dropped_find(arena, crd, object, &foreseen);
    bool is_explained = true;
    VECTOR_EACH (const Node, leaf, leaves) {
        const DroppedLeaf *by_schema = nullptr;
        VECTOR_EACH (const DroppedLeaf, candidate, &foreseen)
            if (candidate->leaf == leaf)
                by_schema = candidate;
        is_explained &= by_schema != nullptr;
        const char *file = leaf->origin.file ? leaf->origin.file : "";
        Finding *finding = ARENA_NEW(arena, Finding);
        *finding = (Finding){
            .type = FINDING_DROPPED,
            .object = object_label(arena, id),
            .path = leaf_path(arena, leaf),
            .message = arena_format(arena, "%s:%u: %s", file, leaf->origin.line,
                                    cause_of(arena, id, crd, by_schema)),
            .file = file,
            .line = leaf->origin.line,
        };
        vector_push(arena, out_findings, finding);
    }
    return is_explained;
}

Vector drops_foresee(Arena *arena, const Node *object, const Node *crd) {
    Vector foreseen = {};
    Vector leaves = {};
    dropped_find(arena, crd, object, &foreseen);
    VECTOR_EACH (const DroppedLeaf, dropped, &foreseen)
        if (dropped->silent)
            vector_push(arena, &leaves, dropped->leaf);
    return leaves;
}

uint64_t crd_mark(const Node *crd) {
    const Node *uid = NODE_GET(crd, "metadata", "uid");
    if (!node_text(uid))
        return 0;
    return digest_quick(uid->text, uid->length) +
           (uint64_t)node_int(NODE_GET(crd, "metadata", "generation"), 0);
}
