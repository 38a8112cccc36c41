/* plan.h: what to do about one object. Sync, diff, observe mode and drift repair all ask this.
 * Pure: no network, database or clock. The plan lives in the arena. */
#pragma once

#include "agent/plan/live.h"
#include "agent/plan/secret.h"
#include "store/findings.h"
#include "store/objects.h"

/* Leaves that keep their live value. */
typedef struct {
    const char *path;       /* A field path or a JSON pointer. */
    const char *contestant; /* The controller that won them, if that is why ... */
    uint64_t sent_hash;     /* ... which lasts while git has this value. */
} Exemption;

typedef enum {
    AUTOSCALER_UNKNOWN,
    AUTOSCALER_ABSENT,
    AUTOSCALER_PRESENT,
    AUTOSCALER_GONE, /* There was one, so what it left in managedFields no longer counts. */
} Autoscaler;

typedef struct {
    const ObjectId *id;
    Node *wanted; /* The planner edits it into the body to send. */
    Live *live;   /* nullptr if the object does not exist. */
    Bytes sheet;  /* From the ledger; may be empty. */
    /* `live` is the server's answer to this very body, and so is what it accepts. */
    bool is_answer;
    Node *recorded; /* The ledger's body if that has secrets, which `live` may still hold. */
    const SecretKey *key;
    const char *stamp_key; /* nullptr for a mapping, which leaves no marks. */
    Tenure tenure;         /* TENURE_NONE: work it out. */
    bool is_builtin;       /* Not a custom resource. */
    bool skips_status;     /* Status is a subresource that this app does not write. */
    bool exclusive;
    bool adopting;
    bool is_recovered; /* An earlier ledger had it. */
    bool was_refused;  /* The server found the last repair invalid. */
    Autoscaler autoscaler;
    Vector exemptions; /* Exemption */
    /* What the app behind a manager declares at a path, with secrets masked; nullptr if it declares
     * nothing there, or is another agent's. */
    const Node *(*declared_by)(void *context, const char *manager, const char *path);
    void *context;
} ObjectFacts;

typedef enum {
    CHANGE_ADD,
    CHANGE_SET,
    CHANGE_REMOVE,
} ChangeKind;

typedef struct {
    ChangeKind kind;
    const char *path;
    const char *live; /* As people are shown them; nullptr where there is no value. */
    const char *wanted;
    Origin origin;
    const char *field_path; /* Of the field around it, for a leaf of an atomic value. */
    uint64_t live_hash;     /* Of that field. */
    uint64_t sent_hash;
    bool is_drift;       /* Git has not changed it since the server last accepted it. */
    const char *manager; /* Who wrote the live value, or nullptr. */
    bool by_controller;
} Change;

typedef struct {
    /* Do the first of these that is set, then plan again with what was learnt. */
    bool ask_autoscaler;
    Node *handover; /* To apply as AUXILIARY_MANAGER. */
    Node *prelude;  /* A JSON patch without which the body would be refused. */
    Node *body;     /* To apply with force. */
    Node *cleanup;  /* A JSON patch: take-over, `adopt` and `exclusive`. */

    bool is_left_alone; /* By one of Flux's switches. */
    bool needs_care;    /* Its live state changes what may be sent. */
    Tenure tenure;      /* Still TENURE_NONE if nobody else has anything in the object. */
    Bytes sheet;
    Vector changes;  /* Change */
    Vector findings; /* Finding, but for Dropped. */
    Vector dropped;  /* Node: leaves of `wanted` that the server did not keep. */
} ObjectPlan;

ObjectPlan plan_object(Arena *arena, const ObjectFacts *facts);
