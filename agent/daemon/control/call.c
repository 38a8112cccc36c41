#include "agent/daemon/control/call.h"

#include "agent/daemon/control/call_verbs.h"
#include "store/status.h"
#include "transform/base/text.h"
#include "transform/tree/json.h"

enum {
    MOST_ELECTION_WAITS = 250
};
#define ELECTION_WAIT (20 * MILLISECONDS)

typedef struct {
    const char *name;
    CallVerb *run;
    bool needs_app;
    bool needs_leader;
} VerbRow;

static const VerbRow verb_rows[] = {
    {"sync", call_sync, .needs_leader = true},
    {"rollback", call_rollback, .needs_app = true, .needs_leader = true},
    {"suspend", call_suspend, .needs_app = true, .needs_leader = true},
    {"resume", call_resume, .needs_app = true, .needs_leader = true},
    {"prune", call_prune, .needs_app = true, .needs_leader = true},
    {"adopt", call_adopt, .needs_app = true, .needs_leader = true},
    {"hold", call_hold, .needs_leader = true},
    {"release", call_release, .needs_leader = true},
    {"import", call_import, .needs_leader = false},
    {"images", call_images, .needs_leader = false},
    {"diff", call_diff, .needs_leader = false},
};

const char *call_text(const Call *call, const char *key) {
    return node_text(node_find(call->request, key));
}

static void cancel_job(Call *call) {
    if (call->job)
        call->cancel(TAKE(call->job));
    call->conclude = nullptr;
    timer_stop(&call->election_timer);
}

static Error *ledger_fault(const Daemon *daemon) {
    return error_new(ERROR_SYSTEM, "syncd cannot keep its ledger%s%s", daemon->fault ? ": " : "",
                     daemon->fault ? daemon->fault->message : "");
}

static void send_answer(Call *call, Error *error, const Node *result) {
    cancel_job(call);
    call->is_answered = true;
    AUTO_ARENA Arena arena = {};
    Node *line = node_new(&arena, NODE_MAP, nullptr);
    if (error) {
        node_put_string(&arena, line, "error", error->message);
        node_put_bool(&arena, line, "usage", error->kind == ERROR_USAGE);
    } else {
        node_put(&arena, line, "result", node_clone(&arena, result));
    }
    error_free(error);
    call->line.answer(call->line.context, line);
}

void call_answer(Call *call, Error *error, const Node *result) {
    if (!error && !daemon_commit(call->daemon))
        error = ledger_fault(call->daemon);
    send_answer(call, error, result);
}

static void answer_ping(Call *call) {
    const Daemon *daemon = call->daemon;
    Node *result = node_new(&call->arena, NODE_MAP, nullptr);
    node_put_string(&call->arena, result, "fault",
                    daemon->fault ? daemon->fault->message : nullptr);
    DAEMON_NOTIFY(daemon, describe, &call->arena, result);
    send_answer(call, nullptr, result);
}

static Error *resolve_app(Call *call, const VerbRow *verb) {
    call->app = call_text(call, "app");
    if (!call->app)
        return verb->needs_app ? error_new(ERROR_USAGE, "%s needs an app", verb->name) : nullptr;
    if (!daemon_app(call->daemon, call->app))
        TRY(store_resolve_app(call->daemon->store, &call->arena, call->app, &call->app));
    if (!daemon_app(call->daemon, call->app))
        return error_new(ERROR_USAGE, "there is no app \"%s\"", call->app);
    return nullptr;
}

/* Nobody else is known to lead, as just after a start. */
static bool may_soon_lead(const Daemon *daemon) {
    return daemon->lease &&
           (kube_lease_is_held(daemon->lease) || !*kube_lease_holder(daemon->lease));
}

static TimerCallback run_request;

static Error *await_election(Call *call) {
    if (!may_soon_lead(call->daemon) || call->election_waits++ >= MOST_ELECTION_WAITS)
        return error_hint(error_new(ERROR_INVALID, "this syncd is a standby"),
                          "Run the command on the leader, which `syncctl status` names.");
    timer_start(&call->election_timer, ELECTION_WAIT, run_request, call);
    return nullptr;
}

static Error *run_verb(Call *call, const VerbRow *verb) {
    if (!call->daemon->store)
        return ledger_fault(call->daemon);
    if (verb->needs_leader && call->daemon->standby)
        return await_election(call);
    TRY(resolve_app(call, verb));
    TRY(verb->run(call));
    daemon_review(call->daemon);
    return nullptr;
}

static const VerbRow *verb_named(const char *name) {
    for (size_t i = 0; i < ARRAY_LENGTH(verb_rows); i++)
        if (text_equal(verb_rows[i].name, name))
            return &verb_rows[i];
    return nullptr;
}

static void run_request(void *context) {
    Call *call = context;
    const char *name = NODE_TEXT(call->request, "verb");
    const VerbRow *verb = verb_named(name);
    Error *error =
        verb ? run_verb(call, verb)
             : error_new(ERROR_USAGE,
                         "this syncd has no request \"%s\"; after an upgrade, restart it", name);
    if (error)
        send_answer(call, error, nullptr);
}

static Error *refusal_of_stranger(void) {
    return error_hint(error_new(ERROR_DENIED, "permission denied"),
                      "This needs root or the user that syncd runs as: try sudo.");
}

void call_begin(Call *call, const char *text, size_t length, bool may_change) {
    Node *request = nullptr;
    Error *error = error_wrap(json_parse(&call->arena, text, length, &request), "the request");
    call->request = request;
    if (error)
        send_answer(call, error, nullptr);
    else if (text_equal(NODE_TEXT(request, "verb"), "ping"))
        answer_ping(call);
    else if (!may_change)
        send_answer(call, refusal_of_stranger(), nullptr);
    else
        run_request(call);
}

void call_clear(Call *call) {
    cancel_job(call);
    close_descriptor(&call->file);
    arena_free(&call->arena);
}

bool call_concerns(const Call *call, const App *app) {
    const App *own = call->app ? daemon_app(call->daemon, call->app) : nullptr;
    return !call->app || own == app || (own && app_is_within(app, own));
}

void call_note_progress(Call *call, const App *app, const char *text) {
    if (!call->conclude || call->is_impatient || !call_concerns(call, app))
        return;
    AUTO_ARENA Arena arena = {};
    Node *line = node_new(&arena, NODE_MAP, nullptr);
    node_put_string(&arena, line, "app", app->record.name);
    node_put_string(&arena, line, "progress", text);
    call->line.progress(call->line.context, line);
}

void call_note_review(Call *call) {
    if (!call->conclude)
        return;
    VECTOR_EACH (const App, app, &call->daemon->apps)
        if (!call->is_impatient && call_concerns(call, app) && !app_is_at_rest(app))
            return;
    Node *result = nullptr;
    Error *error = call->conclude(call, &result);
    call_answer(call, error, result);
}
