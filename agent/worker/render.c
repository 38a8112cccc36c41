/* The daemon's side of render.h: a job for each render, and batches of jobs to compare. */
#include "agent/worker/render.h"

#include <stdlib.h>

#include "agent/system/timer.h"
#include "agent/worker/render_wire.h"
#include "transform/base/text.h"

/* The jobs that may be unchanged at one commit of one mirror. */
typedef struct {
    Vector jobs; /* nullptr in the place of a job that has left. */
    Timer gathering;
    Worker *worker;
} Batch;

struct RenderJob {
    RenderTicket ticket;
    Batch *batch;
    Worker *worker;
    RenderCallback *callback;
    void *context;
};

static Vector gathering_batches;

static RenderJob *first_job(const Batch *batch) {
    VECTOR_EACH (RenderJob, job, &batch->jobs)
        if (job)
            return job;
    return nullptr;
}

static void stop_gathering(Batch *batch) {
    timer_stop(&batch->gathering);
    vector_remove(&gathering_batches, batch);
    if (gathering_batches.count == 0)
        vector_clear(&gathering_batches);
}

static void batch_free(Batch *batch) {
    stop_gathering(batch);
    worker_cancel(batch->worker);
    vector_clear(&batch->jobs);
    free(batch);
}

/* A batch that is handing out its answers has neither timer nor worker, and frees itself. */
static void leave_batch(RenderJob *job) {
    Batch *batch = TAKE(job->batch);
    if (!batch)
        return;
    for (size_t i = 0; i < batch->jobs.count; i++)
        if (batch->jobs.items[i] == job)
            batch->jobs.items[i] = nullptr;
    if (!first_job(batch) && (batch->worker || timer_is_running(&batch->gathering)))
        batch_free(batch);
}

void render_cancel(RenderJob *job) {
    if (!job)
        return;
    leave_batch(job);
    worker_cancel(job->worker);
    arena_free(&job->ticket.arena);
    free(job);
}

static void finish(RenderJob *job, Error *error, Rendering *rendering) {
    RenderCallback *callback = job->callback;
    void *context = job->context;
    render_cancel(job);
    callback(context, error, rendering);
}

static void start_render(RenderJob *job);

static void on_fetched(void *context, Error *error, [[maybe_unused]] Buffer *answer) {
    RenderJob *job = context;
    job->worker = nullptr;
    if (error)
        finish(job, error, nullptr);
    else
        start_render(job);
}

static void take_answer(RenderJob *job, Bytes answer) {
    Rendering *rendering = nullptr;
    WorkerRequest fetch = {};
    Error *error = render_ticket_read(&job->ticket, answer, &rendering, &fetch);
    if (error || rendering)
        finish(job, error, rendering);
    else
        job->worker = worker_start(&fetch, on_fetched, job);
}

static void on_rendered(void *context, Error *error, Buffer *answer) {
    RenderJob *job = context;
    job->worker = nullptr;
    if (error)
        finish(job, error, nullptr);
    else
        take_answer(job, buffer_bytes(answer));
}

static void start_render(RenderJob *job) {
    WorkerRequest request = render_ticket_request(&job->ticket);
    job->worker = worker_start(&request, on_rendered, job);
}

/* A job with no answer, after an error too, gets a render of its own. */
static void hand_out(Batch *batch, Bytes answers) {
    Unpacker in = {.rest = answers};
    VECTOR_EACH (RenderJob, job, &batch->jobs) {
        Bytes answer = unpack_bytes(&in);
        if (!job)
            continue;
        leave_batch(job);
        if (answer.length > 0)
            take_answer(job, answer);
        else
            start_render(job);
    }
    batch_free(batch);
}

static void on_compared(void *context, Error *error, Buffer *answer) {
    Batch *batch = context;
    batch->worker = nullptr;
    hand_out(batch, error ? (Bytes){"", 0} : buffer_bytes(answer));
    error_free(error);
}

static void on_gathered(void *context) {
    static const char *const compared_keys[] = {"source",         "mirror", "commit",
                                                "previousCommit", "inputs", nullptr};
    Batch *batch = context;
    stop_gathering(batch);
    while (vector_remove(&batch->jobs, nullptr))
        continue;
    /* The render worker compares too, so for one job another worker would only add delay. */
    if (batch->jobs.count == 1) {
        hand_out(batch, (Bytes){"", 0});
        return;
    }
    AUTO_ARENA Arena arena = {};
    Node *body = node_new(&arena, NODE_MAP, nullptr);
    VECTOR_EACH (const RenderJob, job, &batch->jobs) {
        Node *app = node_append_map(&arena, node_put_list(&arena, body, "apps"));
        NODE_EACH (value, job->ticket.body)
            if (text_in(value->key, compared_keys))
                node_put(&arena, app, value->key, node_clone(&arena, value));
    }
    WorkerRequest request = {.name = "compare", .body = body, .timeout = 1 * MINUTES};
    batch->worker = worker_start(&request, on_compared, batch);
}

static bool read_the_same(const RenderJob *left, const RenderJob *right) {
    static const char *const keys[] = {"commit", "mirror", "source"};
    for (size_t i = 0; i < ARRAY_LENGTH(keys); i++)
        if (!node_equal(node_find(left->ticket.body, keys[i]),
                        node_find(right->ticket.body, keys[i])))
            return false;
    return true;
}

static Batch *batch_for(const RenderJob *job) {
    VECTOR_EACH (Batch, batch, &gathering_batches)
        if (read_the_same(first_job(batch), job))
            return batch;
    Batch *batch = NEW(Batch);
    vector_push(nullptr, &gathering_batches, batch);
    timer_start(&batch->gathering, 0, on_gathered, batch);
    return batch;
}

RenderJob *render_start(const RenderRequest *request, RenderCallback *callback, void *context) {
    RenderJob *job = NEW(RenderJob);
    job->callback = callback;
    job->context = context;
    render_ticket_make(&job->ticket, request);
    if (node_find(job->ticket.body, "inputs")) {
        job->batch = batch_for(job);
        vector_push(nullptr, &job->batch->jobs, job);
    } else {
        start_render(job);
    }
    return job;
}
