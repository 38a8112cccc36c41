/* errand_queue.c: the life of an errand, from its app's queue to its callback. */
#include <stdlib.h>

#include "agent/daemon/errand/errand_state.h"

/* Twice what the client sends at once, so that it is never left waiting. */
enum {
    MOST_BEGUN = 64
};

static bool records(const ErrandOrder *order) {
    return order->mode == ERRAND_APPLY || order->mode == ERRAND_OBSERVE;
}

static void begin_queued(void *context) {
    App *app = context;
    while (app->errands_begun < MOST_BEGUN && app->errands_begun < app->errands.count) {
        Errand *errand = app->errands.items[app->errands_begun++];
        errand->has_begun = true;
        errand_begin(errand);
    }
}

static void schedule(App *app) {
    if (app->errands_begun < app->errands.count && !timer_is_running(&app->errand_timer))
        timer_start(&app->errand_timer, 0, begin_queued, app);
    if (app->errands.count == 0)
        daemon_review(app->daemon);
}

Errand *errand_start(App *app, const ErrandOrder *order, ErrandCallback *callback, void *context) {
    Errand *errand = NEW(Errand);
    *errand = (Errand){.app = app, .order = *order, .callback = callback, .context = context};
    if (records(order)) {
        errand_cancel(order->claim->errand);
        order->claim->errand = errand;
        order->claim->seen_meanwhile = false;
    } else {
        /* The claim may be pruned meanwhile, so it is looked up whenever it is needed. */
        errand->order.claim = order->target ? nullptr : order->claim;
    }
    vector_push(nullptr, &app->errands, errand);
    schedule(app);
    return errand;
}

static void detach(Errand *errand) {
    App *app = errand->app;
    kube_cancel(TAKE(errand->call));
    fallout_cancel(TAKE(errand->fallout));
    timer_stop(&errand->timer);
    if (records(&errand->order))
        errand->order.claim->errand = nullptr;
    vector_remove(&app->errands, errand);
    app->errands_begun -= errand->has_begun;
    schedule(app);
}

static void free_errand(Errand *errand) {
    error_free(errand->result.error);
    arena_free(&errand->arena);
    free(errand);
}

void errand_cancel(Errand *errand) {
    if (!errand)
        return;
    /* A write that has left may still happen. */
    if (records(&errand->order) && errand->has_begun)
        errand->order.claim->record.fingerprint = 0;
    detach(errand);
    free_errand(errand);
}

void errand_finish(Errand *errand, KubeFault fault, Error *error) {
    error_free(errand->result.error);
    errand->result.fault = fault;
    errand->result.error = errand_explain(errand, error);
    detach(errand);
    Claim *claim = errand->order.claim;
    if (!error && records(&errand->order) && claim->seen_meanwhile &&
        claim->seen_fingerprint != claim->record.fingerprint)
        claim_doubt(claim);
    errand->callback(errand->context, &errand->result);
    free_errand(errand);
}
