#include "agent/daemon/expand/renderer.h"

#include <stdlib.h>
#include <string.h>

#include "agent/daemon/cluster.h"
#include "agent/daemon/expand/app_inputs.h"
#include "agent/daemon/expand/expansion.h"
#include "transform/base/digest.h"
#include "transform/base/text.h"
#include "transform/tree/json.h"
#include "transform/tree/parcel.h"

/* An app's `renderer_context`. */
typedef struct {
    App *app;
    char *refusal;
    Lookout *lookout;
    uint64_t inputs_digest; /* Of what the last pass took from the cluster. */
    Vector jobs;
    Offspring *offspring;
    bool has_rendered;
    bool has_given;
    bool has_recalled;
    void *recall; /* A Job. */
} State;

typedef struct {
    State *state;
    Arena arena;
    RenderOrder order;
    Timer timer;
    RenderJob *render;
    RenderCallback *callback;
    void *context;
} Job;

static const Renderer renderer;

void offspring_free(Offspring **offspring) {
    if (*offspring)
        arena_free(&(*offspring)->arena);
    free(TAKE(*offspring));
}

static Offspring *offspring_of(const App *app, const Rendering *rendering) {
    Offspring *offspring = NEW(Offspring);
    offspring->app = arena_strdup(&offspring->arena, app->record.name);
    offspring->skipped_flux = rendering->skipped_flux;
    AUTO_ARENA Arena scratch = {};
    AUTO_BUFFER Buffer text = {};
    VECTOR_EACH (const Node, document, &rendering->documents) {
        const Node *parcel = parcel_wrap(&scratch, document);
        json_write(&text, parcel, 0);
        vector_push(&offspring->arena, &offspring->documents,
                    parcel_unwrap(&offspring->arena, parcel));
    }
    offspring->digest = digest_quick(buffer_text(&text), text.length) + offspring->skipped_flux;
    return offspring;
}

static State *state_of(const App *app) {
    return app && app->renderer == &renderer ? app->renderer_context : nullptr;
}

bool renderer_has_documents(const App *app) {
    const State *state = state_of(app);
    return state && state->offspring && state->offspring->documents.count > 0;
}

Offspring *renderer_take_offspring(App *app) {
    State *state = state_of(app);
    if (!state || !state->offspring)
        return nullptr;
    state->has_given = true;
    return TAKE(state->offspring);
}

static void cancel(void *handle) {
    Job *job = handle;
    if (job->state)
        vector_remove(&job->state->jobs, job);
    timer_stop(&job->timer);
    render_cancel(job->render);
    arena_free(&job->arena);
    free(job);
}

static void on_rendered(void *context, Error *error, Rendering *rendering) {
    Job *job = context;
    if (rendering && !rendering->unchanged && job->order.is_pass && job->state) {
        offspring_free(&job->state->offspring);
        job->state->offspring = offspring_of(job->state->app, rendering);
        job->state->has_rendered = true;
    }
    RenderCallback *callback = job->callback;
    void *callback_context = job->context;
    job->render = nullptr;
    cancel(job);
    callback(callback_context, error, rendering);
}

static uint64_t digest_inputs(Arena *arena, const RenderRequest *request, const Error *error) {
    const char *text = error ? error->message
                             : arena_format(arena, "%s%s", json_text(arena, request->variables, 0),
                                            request->age_keys ? request->age_keys : "");
    return digest_quick(text, strlen(text));
}

static void try_job(void *context) {
    Job *job = context;
    State *state = job->state;
    if (job->order.is_preview && !job->order.definition) {
        on_rendered(job, nullptr,
                    NEW(Rendering)); /* Its document is gone, and so are its objects. */
        return;
    }
    if (!state || (state->refusal && !job->order.is_preview)) {
        on_rendered(
            job,
            error_new(ERROR_INVALID, "%s", state ? state->refusal : "the app has been redefined"),
            nullptr);
        return;
    }
    AUTO_ARENA Arena arena = {};
    RenderRequest request = app_render_request(&arena, state->app, &job->order);
    if (job->order.is_preview)
        request.app = job->order.definition;
    request.need_objects |= !state->has_rendered;
    AUTO_ERROR Error *error = nullptr;
    if (state->lookout) {
        error = app_inputs_fill(state->lookout, &arena, &request);
        if (lookout_is_reading(state->lookout))
            return;
        if (job->order.is_pass)
            state->inputs_digest = digest_inputs(&arena, &request, error);
    }
    if (error)
        on_rendered(job, TAKE(error), nullptr);
    else
        job->render = render_start(&request, on_rendered, job);
}

static void on_inputs_read(void *context) {
    State *state = context;
    bool pass_will_see_them = false;
    daemon_review(state->app->daemon);
    VECTOR_EACH (Job, job, &state->jobs) {
        if (job->render)
            continue;
        timer_start(&job->timer, 0, try_job, job);
        pass_will_see_them |= job->order.is_pass;
    }
    if (pass_will_see_them || !state->inputs_digest)
        return;
    AUTO_ARENA Arena arena = {};
    RenderRequest request = {.app = state->app->config};
    AUTO_ERROR Error *error = app_inputs_fill(state->lookout, &arena, &request);
    if (!lookout_is_reading(state->lookout) &&
        digest_inputs(&arena, &request, error) != state->inputs_digest)
        app_request_pass(state->app);
}

static void *start(App *app, const RenderOrder *order, RenderCallback *callback, void *context) {
    State *state = app->renderer_context;
    state->app = app;
    Job *job = NEW(Job);
    *job = (Job){.state = state, .order = *order, .callback = callback, .context = context};
    job->order.commit = arena_strdup(&job->arena, order->commit);
    job->order.folder = arena_strdup(&job->arena, order->folder);
    vector_push(nullptr, &state->jobs, job);

    /* What an earlier app has just applied may not have come through the watch yet. */
    lookout_refresh(state->lookout);
    const AppConfig *config = order->is_preview ? order->definition : app->config;
    if (!state->lookout && config && app_has_inputs(config))
        state->lookout = expansion_lookout(app, on_inputs_read, state);
    if (state->lookout || state->refusal || !config)
        timer_start(&job->timer, 0, try_job, job);
    else
        try_job(job);
    return job;
}

/* The newest pass's own documents stay, to take effect if it ever gets that far. */
static void on_recalled(void *context, Error *error, Rendering *rendering) {
    State *state = context;
    state->recall = nullptr;
    if (rendering && !state->has_given) {
        Offspring *newest = state->offspring;
        state->offspring = offspring_of(state->app, rendering);
        expansion_take_documents(state->app);
        state->offspring = newest;
    }
    error_free(error);
    rendering_free(&rendering);
    daemon_review(state->app->daemon);
}

void renderer_recall(App *app) {
    State *state = state_of(app);
    if (!state || state->has_recalled || state->refusal || !app->record.revision)
        return;
    state->has_recalled = true;
    state->recall = start(app, &(RenderOrder){.commit = app->record.revision}, on_recalled, state);
}

bool renderer_is_recalling(const App *app) {
    return state_of(app) && state_of(app)->recall;
}

static void release(App *app) {
    State *state = app->renderer_context;
    if (state->recall)
        cancel(state->recall);
    VECTOR_EACH (Job, job, &state->jobs) {
        job->state = nullptr;
        if (!job->render)
            timer_start(&job->timer, 0, try_job, job);
    }
    vector_clear(&state->jobs);
    lookout_free(&state->lookout);
    offspring_free(&state->offspring);
    free(state->refusal);
    free(state);
}

static const Renderer renderer = {start, cancel, release};

void renderer_choose(Daemon *daemon, AppDefinition *definition, const char *refusal) {
    const AppConfig *config = definition->config;
    if (!config->expand && !app_has_inputs(config))
        return;
    const App *app = daemon_app(daemon, config->name);
    State *state = state_of(app);
    if (!state || !app_config_equal(app->config, config) || !text_equal(state->refusal, refusal)) {
        state = NEW(State);
        state->refusal = must_strdup(refusal);
    }
    definition->renderer = &renderer;
    definition->renderer_context = state;
}
