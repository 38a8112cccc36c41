/* errand_state.h: the inside of an errand, shared by the files that make it up. */
#pragma once

#include "agent/daemon/cluster.h"
#include "agent/daemon/errand/errand.h"
#include "agent/daemon/prune/fallout.h"
#include "agent/kube/request.h"

struct Errand {
    App *app;
    ErrandOrder order;
    ErrandCallback *callback;
    void *context;
    bool has_begun;
    Arena arena;
    KubeCall *call;
    Fallout *fallout;
    Timer timer;

    /* What is declared. */
    ObjectId id;
    KubeRef ref;
    Bytes body;
    Bytes origins;
    bool has_secrets;
    bool had_secrets;
    Leaves recorded; /* Empty if the ledger has none. */

    /* What has been learnt. */
    Node *live; /* nullptr if it does not exist. */
    bool has_read;
    bool is_answer;
    bool created;
    bool was_refused;
    Bytes sheet;
    Tenure tenure;
    Autoscaler autoscaler;
    Node *crd;
    bool has_asked_for_crd;

    /* The step in hand. */
    Node *wanted;
    bool wanted_is_edited; /* By a plan, so the next one needs it parsed afresh. */
    ObjectPlan plan;
    Live *view;
    unsigned steps;
    unsigned rewrites;
    bool has_counted_takebacks;
    Node *status; /* Yet to be sent to the subresource. */
    FalloutSubject doomed;
    Vector doomed_list;
    ErrandResult result;
};

/* errand_queue.c */
/* Takes over `error`, calls back and frees the errand. */
void errand_finish(Errand *errand, KubeFault fault, Error *error);

/* errand.c */
void errand_begin(Errand *errand);
void errand_read(Errand *errand);
void errand_send(Errand *errand, KubeRequest request, KubeCallback *callback);
void errand_fail(Errand *errand, KubeReply *reply);
/* Reads again after a pause, or gives up if the errand has taken too many steps. */
void errand_read_later(Errand *errand, uint64_t delay);

/* Plans with what is known, and sends the request that the plan calls for, or concludes. */
void errand_take_next_step(Errand *errand);
/* Records the result, and finishes. */
void errand_conclude(Errand *errand);
bool errand_is_dry(const Errand *errand);

/* errand_write.c */
/* Applies `wanted`; in a dry errand, as a dry run. */
void errand_send_body(Errand *errand);
/* A JSON patch or a hand-over, under the auxiliary manager. */
void errand_send_adjustment(Errand *errand, const Node *document);

/* errand_facts.c */
/* The app's claim on the object, or nullptr. */
Claim *errand_claim(const Errand *errand);
[[nodiscard]] Error *errand_load(Errand *errand);
/* Sets `wanted`. */
[[nodiscard]] Error *errand_parse(Errand *errand);
/* Whether the body can be sent without reading the object first. Without force, such a write
 * overwrites nothing of anyone else's. */
bool errand_may_write_unread(Errand *errand);
bool errand_is_terminating(const Errand *errand);
/* Sets `view` and `plan`. */
void errand_plan(Errand *errand);
/* Says which object, and which line of git, an error is about. */
Error *errand_explain(Errand *errand, Error *error);

/* errand_force.c */
/* Takes over `refusal`. Deletes the object and goes on, if `force` and the prune rules allow. */
void errand_recreate(Errand *errand, Error *refusal);

/* errand_record.c */
/* Fills in the result's findings. */
void errand_gather_findings(Errand *errand);
void errand_record(Errand *errand);
