/* planner.h: the working state of plan_object(), shared by the files that make it up. */
#pragma once

#include "agent/plan/fields.h"
#include "agent/plan/plan.h"
#include "store/sheet.h"

typedef struct {
    Arena *arena;
    const ObjectFacts *facts;
    Live *live;
    ObjectPlan plan;
    bool must_write;
    bool differs;     /* Some field is unlike its live value. */
    Map records;      /* The sheet, unpacked. */
    Vector vanished;  /* Field: those that have drifted by going missing. */
    Map public_paths; /* The leaves of `recorded` that are no secret. */
    bool has_secret_keys;
    Vector exempt;  /* ExemptNode */
    Vector omitted; /* Nodes of `wanted` to leave out. */
} Planner;

/* plan.c */
/* `wanted` gives the file and line, and may be nullptr. */
void planner_report(Planner *planner, FindingType type, const char *path, const Node *wanted,
                    const char *format, ...) PRINTF_LIKE(5);
uint64_t planner_hash(const Planner *planner, const Field *field, const Node *value);

/* changes.c */
void changes_prepare(Planner *planner);
/* Adds a Change for each leaf in which the field differs. `common` has what they share. */
void changes_add(Planner *planner, const Field *field, const Change *common);
void changes_add_removal(Planner *planner, const Place *place);
/* Adds the leaves of a field that the server did not keep. */
void changes_add_dropped(Planner *planner, const Field *field);

/* withhold.c */
void withhold_prepare(Planner *planner);
/* Gives exempt leaves inside an atomic field their live value. */
void withhold_within(Planner *planner, const Field *field);
/* If the field must keep its live value, arranges that, says why, and returns true. */
bool withhold_field(Planner *planner, const Field *field, bool is_in_step,
                    const FieldRecord *before);
/* Whether an exemption covers this node of the live object. */
bool withhold_spares(const Planner *planner, const Node *live_node);
/* Whether a controller scales the object. Sets `ask_autoscaler` if that is not known yet. */
bool withhold_is_autoscaled(Planner *planner, const Place *replicas);
void withhold_finish(Planner *planner);

/* prelude.c */
/* A JSON patch that clears the way for the body, or nullptr. */
Node *prelude_for(const Planner *planner);

/* tenure.c */
/* Works out the tenure, reports foreign fields and leftovers, and plans the cleanup. */
void tenure_review(Planner *planner);
