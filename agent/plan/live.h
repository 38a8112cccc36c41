/* live.h: a live object, with who owns each part of it according to its managedFields.
 * Everything lives in the arena, and borrows from the object. */
#pragma once

#include "agent/plan/secret.h"
#include "transform/base/vector.h"
#include "transform/tree/node.h"

typedef enum {
    ROLE_SELF,
    ROLE_APP,        /* Another app, of this agent or of another. */
    ROLE_DEPLOYER,   /* kubectl apply, Flux, Argo CD, or an app that no longer declares it. */
    ROLE_PERSON,     /* The other kubectl verbs. */
    ROLE_CONTROLLER, /* Anyone else. */
    ROLE_AUXILIARY,  /* syncd's own patches and hand-overs. */
    ROLE_COUNT,
} Role;

/* A bit for each entry of managedFields. */
typedef uint64_t Managers;
#define MANAGER_BIT(position) ((Managers)1 << (position))
enum {
    MOST_MANAGERS = 64
};

typedef struct {
    const char *name;
    Role role;
    const char *subresource; /* "" for none. */
    bool applies;
    const Node *entry;
} Manager;

/* A node of the live object, with its owners. */
typedef struct Place Place;
struct Place {
    Node *node;
    Place *parent;
    Place *children;  /* One for each of the node's; nullptr until one is asked for. */
    Managers owners;  /* Of this very node. */
    Managers within;  /* Of anything below it. */
    const Node *keys; /* For a keyed list: the key of one item, which names the key's fields. */
    Vector absent;    /* Keys that are owned though the map lacks them: built-in zero values. */
    bool declared;    /* The app declares it, or something below it. */
    bool declared_whole;
    bool in_last_applied;
};

typedef struct {
    Arena *arena;
    Node *object;
    Place root;
    Manager managers[MOST_MANAGERS];
    size_t manager_count;
    Managers by_role[ROLE_COUNT];
} Live;

typedef struct {
    const char *self;
    /* Whether the app behind a "syncd/..." manager has ceased to declare the object. May be
     * nullptr.
     */
    bool (*has_withdrawn)(void *context, const char *manager);
    void *context;
} Viewpoint;

Live *live_read(Arena *arena, Node *object, const Viewpoint *viewpoint);

Place *place_at(const Live *live, Place *parent, size_t position);
/* The place of a map's key or, for `entry` a child of a fieldsV1 map, of what it names. */
Place *place_of_key(const Live *live, Place *parent, const char *key);
Place *place_of_entry(const Live *live, Place *parent, const Node *entry);
/* The counterpart of `wanted`, a child at `position` in a tree that someone sends, or nullptr. */
Place *place_matching(const Live *live, Place *parent, const Node *wanted, size_t position);
/* Whether the server treats it as one value. */
bool place_is_atomic(const Place *place);

/* The manager of the set that wrote last, or nullptr for the empty set. */
const Manager *live_latest(const Live *live, Managers set);
Managers live_select(const Live *live, bool (*accepts)(const Manager *manager));
bool manager_is_kubectl(const Manager *manager);

/* Changes with anything but status, from metadata alone. Never 0.
 * `key` is nullptr for an object that holds no secret. */
uint64_t live_fingerprint(const SecretKey *key, const Node *object);
