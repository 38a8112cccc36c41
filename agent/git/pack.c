#include "agent/git/pack.h"

#include <string.h>
#include <unistd.h>

#include "agent/git/files.h"
#include "agent/system/heartbeat.h"
#include "transform/base/text.h"

enum {
    PIECE_SIZE = 1024 * 1024
};

static int on_indexing([[maybe_unused]] const git_indexer_progress *progress,
                       [[maybe_unused]] void *context) {
    heartbeat();
    return 0;
}

static int on_building([[maybe_unused]] int stage, [[maybe_unused]] uint32_t done,
                       [[maybe_unused]] uint32_t total, [[maybe_unused]] void *context) {
    heartbeat();
    return 0;
}

Vector pack_folder_list(Arena *arena, const char *folder) {
    Vector paths = {};
    Vector stems = {};
    error_free(folder_list_files(arena, folder, &paths));
    VECTOR_EACH (char, path, &paths) {
        if (!text_starts_with(basename(path), "pack-") || !text_ends_with(path, ".pack"))
            continue;
        *strrchr(path, '.') = '\0';
        if (access(arena_format(arena, "%s.idx", path), F_OK) == 0)
            vector_push(arena, &stems, path);
    }
    return stems;
}

Error *odb_see_new_packs(git_odb *odb) {
    return git_odb_refresh(odb) < 0 ? library_error(ERROR_CORRUPT, "cannot read the mirror")
                                    : nullptr;
}

PackReceiver pack_receiver_for(const Mirror *mirror) {
    return (PackReceiver){.folder = mirror->pack_folder, .odb = mirror->odb};
}

static Error *index_pending(PackReceiver *receiver) {
    /* Its `verify` stays off, since it rejects submodules; see mirror_check_files(). */
    git_indexer_options options = {.version = GIT_INDEXER_OPTIONS_VERSION,
                                   .progress_cb = on_indexing};
    if (!receiver->indexer &&
        git_indexer_new(&receiver->indexer, receiver->folder, 0, receiver->odb, &options) < 0)
        return library_error(ERROR_SYSTEM, "cannot write to the mirror");
    Buffer *pending = &receiver->pending;
    if (pending->length == 0)
        return nullptr;
    if (git_indexer_append(receiver->indexer, pending->data, pending->length, &receiver->progress) <
        0)
        return library_write_error(ERROR_INVALID, "cannot store the pack");
    buffer_set_length(pending, 0);
    return nullptr;
}

/* The indexer maps its file anew for every piece that it is given, so it gets few. */
Error *pack_receive(PackReceiver *receiver, const void *bytes, size_t length) {
    buffer_append(&receiver->pending, bytes, length);
    return receiver->pending.length < PIECE_SIZE ? nullptr : index_pending(receiver);
}

Error *pack_receive_finish(PackReceiver *receiver) {
    if (!receiver->indexer && receiver->pending.length == 0)
        return error_new(ERROR_INVALID, "no pack came");
    TRY(index_pending(receiver));
    if (receiver->progress.total_objects == 0)
        return nullptr;
    if (git_indexer_commit(receiver->indexer, &receiver->progress) < 0)
        return library_write_error(ERROR_CORRUPT, "cannot complete the pack");
    return receiver->odb ? odb_see_new_packs(receiver->odb) : nullptr;
}

void pack_receiver_clear(PackReceiver *receiver) {
    git_indexer_free(TAKE(receiver->indexer));
    buffer_clear(&receiver->pending);
}

static bool is_wanted(PackPlan *plan, const git_oid *id) {
    return !(plan->known && odb_has(plan->known, id)) && id_set_add(&plan->seen, id);
}

/* Objects of one name are tried as deltas of each other. */
static Error *insert(PackPlan *plan, const git_oid *id, const char *name) {
    if (!plan->builder && git_packbuilder_new(&plan->builder, plan->from) < 0)
        return library_error(ERROR_SYSTEM, "cannot start a pack");
    return git_packbuilder_insert(plan->builder, id, name) < 0 ? object_error(id) : nullptr;
}

static Error *add_tree(PackPlan *plan, const git_oid *id, Buffer *path, unsigned depth) {
    if (!is_wanted(plan, id))
        return nullptr;
    if (depth > TREE_DEPTH_LIMIT)
        return error_new(ERROR_INVALID, "folders are nested more than %d deep", TREE_DEPTH_LIMIT);
    AUTO_GIT(tree) git_tree *tree = nullptr;
    if (git_tree_lookup(&tree, plan->from, id) < 0)
        return object_error(id);
    TRY(insert(plan, id, buffer_text(path)));

    size_t length = path->length;
    for (size_t i = 0; i < git_tree_entrycount(tree); i++) {
        const git_tree_entry *entry = git_tree_entry_byindex(tree, i);
        const git_oid *entry_id = git_tree_entry_id(entry);
        buffer_append_char(path, '/');
        buffer_append_text(path, git_tree_entry_name(entry));
        if (git_tree_entry_type(entry) == GIT_OBJECT_TREE)
            TRY(add_tree(plan, entry_id, path, depth + 1));
        else if (git_tree_entry_type(entry) == GIT_OBJECT_BLOB && is_wanted(plan, entry_id))
            TRY(insert(plan, entry_id, buffer_text(path)));
        buffer_set_length(path, length);
    }
    return nullptr;
}

static void enqueue(PackPlan *plan, Vector *queue, const git_oid *id) {
    if (is_wanted(plan, id))
        vector_push(&plan->seen.arena, queue, arena_copy(&plan->seen.arena, id, sizeof *id));
}

static Error *add_commit(PackPlan *plan, const git_commit *commit, Vector *queue) {
    AUTO_BUFFER Buffer path = {};
    TRY(add_tree(plan, git_commit_tree_id(commit), &path, 0));
    AUTO_GIT(odb) git_odb *odb = nullptr;
    if (plan->may_be_shallow && git_repository_odb(&odb, plan->from) < 0)
        return object_error(git_commit_id(commit));
    for (unsigned i = 0; queue && i < git_commit_parentcount(commit); i++)
        if (!odb || odb_has(odb, git_commit_parent_id(commit, i)))
            enqueue(plan, queue, git_commit_parent_id(commit, i));
    return nullptr;
}

static Error *add_from(PackPlan *plan, const char *id, bool with_history) {
    const git_oid start = id_from_text(id);
    Vector queue = {};
    enqueue(plan, &queue, &start);
    VECTOR_EACH (const git_oid, next, &queue) {
        AUTO_GIT(object) git_object *object = nullptr;
        if (git_object_lookup(&object, plan->from, next, GIT_OBJECT_ANY) < 0)
            return object_error(next);
        if (git_object_type(object) == GIT_OBJECT_TAG)
            enqueue(plan, &queue, git_tag_target_id((git_tag *)object));
        else if (git_object_type(object) == GIT_OBJECT_COMMIT)
            TRY(add_commit(plan, (git_commit *)object, with_history ? &queue : nullptr));
        else
            continue; /* A tag of a tree or a file, which nothing here can use. */
        TRY(insert(plan, next, nullptr));
    }
    return nullptr;
}

Error *pack_plan_add(PackPlan *plan, const char *id) {
    return add_from(plan, id, true);
}

Error *pack_plan_add_snapshot(PackPlan *plan, const char *id) {
    return add_from(plan, id, false);
}

typedef struct {
    PackReceiver *receiver;
    Error *error;
} Delivery;

static int on_built(void *bytes, size_t length, void *context) {
    Delivery *delivery = context;
    heartbeat();
    delivery->error = pack_receive(delivery->receiver, bytes, length);
    return delivery->error ? GIT_EUSER : 0;
}

Error *pack_plan_write(PackPlan *plan, PackReceiver *to) {
    if (!plan->builder || git_packbuilder_object_count(plan->builder) == 0)
        return nullptr;
    Delivery delivery = {.receiver = to};
    git_packbuilder_set_callbacks(plan->builder, on_building, nullptr);
    if (git_packbuilder_foreach(plan->builder, on_built, &delivery) < 0)
        return delivery.error ? delivery.error : library_error(ERROR_CORRUPT, "cannot make a pack");
    return pack_receive_finish(to);
}

void pack_plan_clear(PackPlan *plan) {
    git_packbuilder_free(TAKE(plan->builder));
    id_set_clear(&plan->seen);
}
