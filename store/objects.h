/* objects.h: the inventory, and the leaves of each object in it.
 * The numbers of these enumerations are stored, and so never change. */
#pragma once

#include "store/store.h"
#include "transform/base/pack.h"
#include "transform/base/vector.h"

typedef struct {
    const char *group;
    const char *kind;
    const char *namespace; /* "" for a cluster-scoped object. */
    const char *name;
} ObjectId;

/* "Deployment/shop/web" or "Namespace/shop". */
char *object_label(Arena *arena, const ObjectId *id);

/* Where an object stands with an app. */
typedef enum : uint8_t {
    STANDING_INTENDED = 0,  /* A write may have been sent. No leaves are recorded yet. */
    STANDING_ENFORCED = 1,  /* Its recorded leaves are kept equal to git. */
    STANDING_STALE = 2,     /* Git no longer has it: it awaits deletion or release. */
    STANDING_ABANDONED = 3, /* Git no longer has it, and pruning was switched off. */
    STANDING_RECOVERED = 4, /* Found in the cluster. It may be another agent's. */
} Standing;

/* How much of an object is the app's. Only a whole one is ever deleted. */
typedef enum : uint8_t {
    TENURE_NONE = 0,
    TENURE_JOINED = 1, /* Someone else's, in which the app declares leaves. */
    TENURE_TAKEN = 2,  /* Taken from an earlier deployer, who has leftovers in it. */
    TENURE_WHOLE = 3,
} Tenure;

enum {
    OBJECT_HAS_SECRETS = 1 << 0,
    OBJECT_IN_EMPTY_RENDER = 1 << 1, /* It went stale because the app rendered as nothing. */
    OBJECT_IN_MASS_PRUNE = 1 << 2,   /* It went stale with more than half of the app. */
    OBJECT_PRUNE_CONFIRMED = 1 << 3,
    OBJECT_NEEDS_CARE = 1 << 4,     /* Its live state changes what may be sent: read it first. */
    OBJECT_PRUNE_INSISTED = 1 << 5, /* By a person, who saw why it was held. */
    OBJECT_AUTOSCALED = 1 << 6,     /* An autoscaler targeted it, when that was last asked. */
};

/* The columns of `objects` in migrations/. The strings are borrowed. */
typedef struct {
    int64_t row; /* 0 until it is saved. */
    ObjectId id;
    const char *version;
    const char *uid;
    const char *revision;
    uint64_t digest;
    uint64_t origins_digest;
    uint64_t fingerprint;
    uint64_t schema_mark;
    unsigned flags;
    Standing standing;
    Tenure tenure;
} ObjectRecord;

void store_save_object(Store *store, const char *app, ObjectRecord *record);
/* With its leaves, findings, holds and leaf history. */
void store_delete_object(Store *store, const char *app, int64_t row);

typedef void ObjectVisitor(void *context, const char *app, const ObjectRecord *record);
void store_each_object(Store *store, ObjectVisitor *visit, void *context);
/* Visits what "KIND/NAME" means, with the kind spelt in any way that kubectl allows, or
 * "KIND/NAMESPACE/NAME". `namespace` and `app` may be nullptr; then the name must be in one
 * namespace only. ERROR_NOT_FOUND, with a near miss, if there is none. */
[[nodiscard]] Error *store_find_objects(Store *store, const char *typed, const char *namespace,
                                        const char *app, ObjectVisitor *visit, void *context);
/* Records a plural, singular or short name of a kind. */
void store_add_kind_name(Store *store, const char *group, const char *kind, const char *name);

typedef struct {
    Bytes body;
    Bytes origins;
    Bytes sheet;
} Leaves;

/* Returns false if none are recorded. */
bool store_leaves(Store *store, Arena *arena, int64_t row, Leaves *out_leaves);
void store_save_leaves(Store *store, int64_t row, const Leaves *leaves);

typedef struct {
    const char *path;
    const char *revision; /* The commit that changed it, or ... */
    const char *manager;  /* ... who overwrote it. */
    const char *value;
    int64_t at;
} LeafChange;

/* Keeps the last ten of each sort for each leaf. */
void store_add_leaf_change(Store *store, int64_t row, const LeafChange *change);
/* Adds it only if no commit is recorded for the leaf yet. */
void store_add_first_value(Store *store, int64_t row, const LeafChange *change);
void store_forget_leaf(Store *store, int64_t row, const char *path);
/* Gives a Vector of LeafChange, newest first. */
Vector store_leaf_changes(Store *store, Arena *arena, int64_t row);

void store_add_former_use(Store *store, int64_t workload, const char *name);
/* Visits the workloads whose old pods may still use the named ConfigMap or Secret. */
void store_each_former_user(Store *store, const char *name, ObjectVisitor *visit, void *context);
void store_delete_former_uses(Store *store, const char *app, const ObjectId *used);
