/* The verb diff. */
#include "agent/daemon/control/call_verbs.h"
#include "agent/daemon/diff/diff.h"

static void on_diff(void *context, Error *error, Node *document) {
    Call *call = context;
    call->job = nullptr;
    call_answer(call, error, document);
}

static void cancel_diff(void *job) {
    diff_cancel(job);
}

Error *call_diff(Call *call) {
    const DiffOrder order = {call->app, call_text(call, "revision"), call_text(call, "local")};
    call->job = diff_start(call->daemon, &order, on_diff, call);
    call->cancel = cancel_diff;
    return nullptr;
}
