/* pack.h: the two ways in which objects enter a mirror: a pack that arrives, and one we build. */
#pragma once

#include "agent/git/objects.h"
#include "transform/base/buffer.h"

/* The packs in a folder that have an index, each as its path without the extension. */
Vector pack_folder_list(Arena *arena, const char *folder);
[[nodiscard]] Error *odb_see_new_packs(git_odb *odb);

/* Set the first two members. Clearing an unfinished one leaves nothing behind. */
typedef struct {
    const char *folder;
    git_odb *odb; /* Completes a thin pack, and sees the result; may be nullptr. */
    Buffer pending;
    git_indexer *indexer;
    git_indexer_progress progress;
} PackReceiver;

/* Errors are ERROR_SYSTEM for the disk, ERROR_INVALID for a malformed pack, and ERROR_CORRUPT for
 * one that cannot be completed from the mirror. */
[[nodiscard]] Error *pack_receive(PackReceiver *receiver, const void *bytes, size_t length);
[[nodiscard]] Error *pack_receive_finish(PackReceiver *receiver);
void pack_receiver_clear(PackReceiver *receiver);
#define AUTO_PACK_RECEIVER CLEANUP(pack_receiver_clear)
PackReceiver pack_receiver_for(const Mirror *mirror);

/* Set the first three members, and clear it afterwards. */
typedef struct {
    git_repository *from;
    git_odb *known; /* Objects to leave out, along with all that they lead to. */
    bool may_be_shallow;
    git_packbuilder *builder;
    IdSet seen;
} PackPlan;

/* Adds a commit or tag, with its history and files. ERROR_CORRUPT if any cannot be read. */
[[nodiscard]] Error *pack_plan_add(PackPlan *plan, const char *id);
/* Adds one commit and its files. */
[[nodiscard]] Error *pack_plan_add_snapshot(PackPlan *plan, const char *id);
/* Writes the pack, unless it would be empty. */
[[nodiscard]] Error *pack_plan_write(PackPlan *plan, PackReceiver *to);
void pack_plan_clear(PackPlan *plan);
#define AUTO_PACK_PLAN CLEANUP(pack_plan_clear)
