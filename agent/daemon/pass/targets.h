/* targets.h: a render's manifests, matched with a cluster's kinds and an app's claims. */
#pragma once

#include "agent/daemon/claim.h"
#include "agent/plan/manifest.h"

typedef struct Target Target;
struct Target {
    const Manifest *manifest;
    ObjectId id;
    const char *version;
    const char *key;
    /* From discovery, or from a CRD of this render; nullptr if neither knows it. */
    const KubeKind *kind;
    bool is_served;     /* Discovery has it. */
    const Target *crd;  /* Its kind's CRD, if that is in this render. */
    bool is_autoscaled; /* By an object of this render. */
    uint64_t digest;
    uint64_t origins_digest;
};

typedef struct {
    Vector list; /* Target, in the render's order. */
    Map by_key;
} Targets;

/* Needs cluster_is_ready(). The targets live in the arena, and borrow from the manifests.
 * Refuses two manifests for one object. */
[[nodiscard]] Error *targets_resolve(Arena *arena, App *app, const Vector *manifests, Targets *out);
bool targets_have_unknown_kind(const Targets *targets);
/* The app's claim on the target's object, or nullptr. */
Claim *target_claim(const App *app, const Target *target);
/* Whether the ledger enforces just this body. */
bool target_is_recorded(const App *app, const Target *target);
/* Says that the cluster lacks the target's kind, and what to do about it. */
Error *target_kind_error(const App *app, const Target *target);
/* Gives the claim its secret body, if this is the body whose hashes the ledger has. */
void target_lend_secrets(const App *app, const Target *target);
