/* The calls of fetch.h that run on the event loop. */
#include "agent/worker/fetch.h"

#include <stdlib.h>

#include "agent/worker/fetch_wire.h"
#include "transform/tree/json.h"

struct Fetch {
    Worker *worker;
    FetchCallback *callback;
    void *context;
};

static void on_answer(void *context, Error *error, Buffer *answer) {
    const Fetch fetch = *(Fetch *)context;
    free(context);
    AUTO_ARENA Arena arena = {};
    Node *node = nullptr;
    if (!error)
        error = json_parse(&arena, buffer_text(answer), answer->length, &node);
    const FetchResult result = fetch_result_from_node(&arena, node);
    fetch.callback(fetch.context, error, error ? nullptr : &result);
}

Fetch *fetch_start(const FetchRequest *request, FetchCallback *callback, void *context) {
    AUTO_ARENA Arena arena = {};
    Node *body = nullptr;
    WorkerRequest work = fetch_wire_request(&arena, "fetch", request->source, &body);
    fetch_request_to_node(&arena, request, body);
    work.descriptor = request->bundle;
    Fetch *fetch = NEW(Fetch);
    *fetch = (Fetch){worker_start(&work, on_answer, fetch), callback, context};
    return fetch;
}

void fetch_cancel(Fetch *fetch) {
    if (fetch)
        worker_cancel(fetch->worker);
    free(fetch);
}

Worker *fetch_push_report(const SourceConfig *source, const char *ref, const char *report,
                          WorkerCallback *callback, void *context) {
    AUTO_ARENA Arena arena = {};
    Node *body = nullptr;
    const WorkerRequest work = fetch_wire_request(&arena, "push-report", source, &body);
    node_put_string(&arena, body, "ref", ref);
    node_put_string(&arena, body, "report", report);
    return worker_start(&work, callback, context);
}
