/* marks.h: the labels and annotations that syncd puts on objects, and those that steer it. */
#pragma once

#include "store/blame.h"
#include "store/objects.h"
#include "transform/tree/node.h"

#define MANAGED_LABEL "syncd/managed"
#define MANAGED_SELECTOR MANAGED_LABEL "=true"
#define STAMP_PREFIX "syncd/commit-"
#define LAST_APPLIED "kubectl.kubernetes.io/last-applied-configuration"
/* Holds what an app hands over, and signs its JSON patches. */
#define AUXILIARY_MANAGER "syncd"

/* The annotation that holds an app's commit. Each app has its own, since apps share objects. */
char *stamp_key_of(Arena *arena, const char *app);
void marks_add(Arena *arena, Node *object, const char *stamp_key, const char *commit);
/* Whether the node is the label or a stamp, in top-level metadata. */
bool node_is_mark(const Node *node);
/* Whether it is a label or annotation of the object itself. */
bool node_is_top_metadata(const Node *node);

/* The apiVersion, kind and name alone: applied, it gives up all of a manager's fields. */
Node *object_stub(Arena *arena, const Node *object);

enum {
    SWITCH_PRUNE_DISABLED = 1 << 0,
    SWITCH_PRUNE_ALWAYS = 1 << 1,
    SWITCH_FORCE = 1 << 2,
    SWITCH_NO_FORCE = 1 << 3,
    SWITCH_IGNORE = 1 << 4,
    SWITCH_IF_NOT_PRESENT = 1 << 5,
    SWITCH_MERGE = 1 << 6,
};

/* The object's own switches and Flux's. nullptr has none. */
unsigned switches_of(const Node *object);

bool group_is_builtin(const char *group);
bool object_is(const ObjectId *id, const char *group, const char *kind);
bool object_is_crd(const ObjectId *id);
bool object_is_namespace(const ObjectId *id);
/* Deleting it destroys data, or other objects. */
bool object_is_precious(const ObjectId *id);
/* It can make the server refuse writes to other objects. */
bool object_is_admission(const ObjectId *id);
bool object_rolls_out(const ObjectId *id);

enum {
    STAGE_COUNT = 4
};
/* Objects are applied stage by stage, so that each finds what it needs. */
unsigned object_stage(const ObjectId *id);
