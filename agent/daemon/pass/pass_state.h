/* pass_state.h: the inside of a pass, shared by the files that make it up. */
#pragma once

#include "agent/daemon/cluster.h"
#include "agent/daemon/pass/health_wait.h"
#include "agent/daemon/pass/pass.h"
#include "agent/daemon/pass/rollout.h"

typedef enum {
    PASS_RENDERING,
    PASS_CONNECTING, /* To the cluster, which is also surveyed if the app is new. */
    PASS_DISCOVERING,
    PASS_DEPENDING,
    PASS_APPLYING,
    PASS_UNBLOCKING, /* A webhook that git has removed is being deleted. */
    PASS_WAITING,    /* For health. */
    PASS_PRUNING,
    PASS_FAILED,
} PassStage;

struct Pass {
    App *app;
    PassStage stage;
    char *commit;
    char *subject;
    char *message;
    uint64_t began;
    void *render_job;
    Rendering *rendering; /* Kept across retries, and freed once it is applied. */
    Arena arena;          /* Holds the targets. */
    Targets targets;
    KubeRefresh *refresh;
    bool has_discovered;
    char *dependency; /* The app that it waits for. */
    Rollout *rollout;
    bool has_unblocked;
    HealthWait *health_wait;
    bool has_timed_out;
    Timer timer;
    Timer discovery_timer; /* While a health check names a kind that is not served. */
    unsigned failures;
    KubeFault fault; /* Of the last rollout. */
    KubeFault previous_fault;
    bool moves_revision;
    uint64_t patient_until; /* Until then, a caller waits for the retries too. */
    size_t created;
    size_t changed;
};

/* pass.c */
void pass_render(Pass *pass);
void pass_stop_work(Pass *pass);
void pass_drop_rendering(Pass *pass);
void pass_set_message(Pass *pass, const char *message);
/* The revision is applied and healthy. */
void pass_become_ready(Pass *pass);

/* pass_outcome.c */
/* Takes over `error`, and shows it in the app's status and history. */
void pass_report_failure(Pass *pass, Error *error);
/* The same, but also stops the pass, and retries it if the fault may pass. */
void pass_fail(Pass *pass, Error *error);
void pass_set_patience(Pass *pass, const RolloutResult *result);
/* After unblocking: the server goes on calling a deleted webhook for a moment. */
void pass_retry_soon(Pass *pass);
/* Records its success, and frees it. */
void pass_finish(Pass *pass);

/* pass_depends.c */
bool pass_dependencies_are_ready(Pass *pass);

/* pass_trailers.c */
void pass_honour_trailers(Pass *pass);

/* pass_health.c */
void pass_wait_for_health(Pass *pass);
