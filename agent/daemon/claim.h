/* claim.h: an app's stake in one object: its row of the inventory, kept in memory. */
#pragma once

#include "agent/daemon/app.h"
#include "agent/kube/kind.h"
#include "store/holds.h"

typedef struct Errand Errand;

struct Claim {
    App *app;
    Claim *next;         /* Another app's claim on the same object. */
    char *key;           /* See object_key(). */
    ObjectRecord record; /* The claim owns its strings. */
    char *secret_body;   /* The ledger has only hashes of secrets, so their body stays here. */
    Errand *errand;
    Vector holds;     /* Hold */
    Vector takebacks; /* Takeback */
    uint64_t findings_digest;
    uint64_t seen_fingerprint; /* From a watch event that came during an errand. */
    uint16_t finding_types;
    bool inherited : 1;   /* An earlier process recorded it. */
    bool is_newcomer : 1; /* It came after the last revision that was wholly applied. */
    bool in_pass : 1;     /* A pass is about to write it, so repairs keep off. */
    bool unsaved : 1;     /* Only its fingerprint is newer than the ledger's, which can wait. */

    /* Drift. */
    bool verified : 1;       /* This process has compared it with the cluster. */
    bool doubted : 1;        /* It is in the app's `doubted`. */
    bool listed : 1;         /* The list in hand has shown it. */
    bool seen_meanwhile : 1; /* `seen_fingerprint` is set. */
    bool awaits_retry : 1;   /* Its last repair failed. */
    bool lacked_secrets : 1; /* A repair had to wait for `secret_body`. */
    bool adopting : 1;       /* The next repair removes its leftovers. */

    /* Pruning. */
    bool judged : 1;           /* Looking at it again would change nothing. */
    bool awaits_neighbour : 1; /* It may be moving to another app. */
    bool blocks : 1;           /* It is pruned ahead of the apply that it blocks. */
    bool awaited : 1;          /* A prune waits for this workload to roll out. */
};

/* "group/Kind/namespace/name": an object's identity, whatever its apiVersion. */
char *object_key(Arena *arena, const ObjectId *id);

/* Copies the record. It is not saved. */
Claim *claim_new(App *app, const ObjectRecord *record);
void claim_save(Claim *claim);
void claim_set_uid(Claim *claim, const char *uid);
void claim_set_version(Claim *claim, const char *version);
void claim_set_revision(Claim *claim, const char *revision);
/* Removes it from the ledger too. The object is not touched. */
void claim_forget(Claim *claim);
void claim_free(Claim *claim);
/* Enters it in its app's cluster, or takes it out. */
void claim_link(Claim *claim);
void claim_unlink(Claim *claim);

/* The first of the claims on this claim's object; follow `next`. */
Claim *claims_on_object(const Claim *claim);
/* Its `kind` is nullptr if the cluster does not serve it. */
KubeRef claim_ref(const Claim *claim);
/* Vector of Finding. Writes only if they differ from those stored. */
void claim_set_findings(Claim *claim, const Vector *findings);
/* Has it compared with the cluster, and repaired, as soon as may be. */
void claim_doubt(Claim *claim);
/* The same for one finding about the whole object; a nullptr message means none. */
void claim_set_finding(Claim *claim, FindingType type, const char *message);
/* A Vector on the heap, which the caller clears. */
Vector claims_in_standing(const App *app, Standing standing);
/* The object as the ledger has it, with origins. Secrets are hashes. */
[[nodiscard]] Error *claim_tree(const Claim *claim, Arena *arena, Node **out_object);
uint64_t claim_fingerprint(const Claim *claim, const Node *object);
/* For a Viewpoint, whose context is the first claim on the object. */
bool claim_has_withdrawn(void *context, const char *manager);
