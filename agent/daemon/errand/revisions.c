#include "agent/daemon/errand/revisions.h"

#include <time.h>

#include "agent/plan/marks.h"
#include "transform/base/text.h"
#include "transform/tree/leaves.h"

typedef struct {
    Arena arena;
    const Claim *claim;
    const char *commit;
    Map old_leaves; /* By path; each is removed once the new body has shown it. */
    Map old_uses;   /* Likewise, by name. */
} Comparison;

static bool names_configuration(const Node *leaf) {
    const Node *parent = leaf->parent;
    if (!node_text(leaf) || !parent->parent)
        return false;
    if (text_equal(leaf->key, "secretName"))
        return true;
    return text_equal(leaf->key, "name") &&
           (TEXT_IS_ONE_OF(parent->key, "configMap", "configMapRef", "configMapKeyRef", "secret",
                           "secretRef", "secretKeyRef") ||
            text_equal(parent->parent->key, "imagePullSecrets"));
}

static void note_old_leaf(void *context, Node *leaf, const char *path) {
    Comparison *comparison = context;
    Arena *arena = &comparison->arena;
    map_put(arena, &comparison->old_leaves, arena_strdup(arena, path), leaf);
    if (names_configuration(leaf))
        map_put(arena, &comparison->old_uses, leaf->text, leaf);
}

static void compare_new_leaf(void *context, Node *leaf, const char *path) {
    Comparison *comparison = context;
    if (names_configuration(leaf))
        map_remove(&comparison->old_uses, leaf->text);
    const Node *old = map_remove(&comparison->old_leaves, path);
    if (node_equal(old, leaf))
        return;
    LeafChange change = {
        .path = path,
        .revision = comparison->commit,
        .value = leaf_show(&comparison->arena, leaf),
        .at = time(nullptr),
    };
    const Claim *claim = comparison->claim;
    Store *store = claim->app->daemon->store;
    if (old)
        store_add_first_value(store, claim->record.row,
                              &(LeafChange){.path = path,
                                            .revision = claim->record.revision,
                                            .value = leaf_show(&comparison->arena, old)});
    store_add_leaf_change(store, claim->record.row, &change);
}

static bool app_has_configuration(Arena *arena, const Claim *workload, const char *name) {
    ObjectId config_map = {"", "ConfigMap", workload->record.id.namespace, name};
    ObjectId secret = {"", "Secret", workload->record.id.namespace, name};
    const Map *claims = &workload->app->claims;
    return map_get(claims, object_key(arena, &config_map)) ||
           map_get(claims, object_key(arena, &secret));
}

void revisions_record(const Claim *claim, Node *before, Node *after, const char *commit) {
    Store *store = claim->app->daemon->store;
    Comparison comparison = {.claim = claim, .commit = commit};
    leaves_walk(before, note_old_leaf, &comparison);
    leaves_walk(after, compare_new_leaf, &comparison);
    MAP_EACH (slot, &comparison.old_leaves)
        store_forget_leaf(store, claim->record.row, slot->key);
    MAP_EACH (slot, &comparison.old_uses)
        if (object_rolls_out(&claim->record.id) &&
            app_has_configuration(&comparison.arena, claim, slot->key))
            store_add_former_use(store, claim->record.row, slot->key);
    arena_free(&comparison.arena);
}
