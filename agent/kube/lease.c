#include "agent/kube/lease.h"

#include <stdlib.h>
#include <time.h>

#include "agent/kube/request.h"
#include "agent/system/timer.h"
#include "transform/base/text.h"
#include "transform/tree/json.h"

static const KubeKind lease_kind = {
    .api_version = "coordination.k8s.io/v1", .plural = "leases", .namespaced = true};
static const char state_annotation[] = "syncd/state";
static const uint64_t default_duration = 15 * SECONDS;
static const uint64_t release_timeout = 2 * SECONDS;

struct KubeLease {
    KubeClient *client;
    Arena options_arena;
    KubeLeaseOptions options;

    Arena record_arena;
    Node *record;        /* The Lease as last seen; nullptr if there is none. */
    uint64_t changed_at; /* When its holder or renewal was last seen to change. */
    bool must_read;      /* The record may be out of date. */

    bool leading;
    uint64_t held_until;
    char *state; /* nullptr until this leader sets one. */
    bool state_is_new;

    KubeCall *call;
    uint64_t sent_at;
    Error *error;
    Timer next_step;
    Timer deadline;
    void (*released)(void *context);
    void *released_context;
};

static void step(void *context);

static uint64_t retry_period(const KubeLease *lease) {
    return lease->options.duration * 2 / 15;
}

static bool names_us(const KubeLease *lease) {
    return text_equal(kube_lease_holder(lease), lease->options.identity);
}

static void stand_down(KubeLease *lease, const char *reason) {
    if (!lease->leading || lease->released)
        return;
    lease->leading = false;
    timer_stop(&lease->deadline);
    text_replace(&lease->state, nullptr);
    lease->options.lost(lease->options.context, reason);
}

static void on_deadline(void *context) {
    KubeLease *lease = context;
    AUTO_FREE char *reason =
        must_format("the Lease could not be renewed in time%s%s", lease->error ? ": " : "",
                    lease->error ? lease->error->message : "");
    stand_down(lease, reason);
}

static void end_release(void *context) {
    KubeLease *lease = context;
    kube_cancel(TAKE(lease->call));
    timer_stop(&lease->next_step);
    timer_stop(&lease->deadline);
    lease->released(lease->released_context);
}

/* Takes in the Lease or the error of a reply. */
static void observe(KubeLease *lease, KubeReply *reply) {
    lease->call = nullptr;
    error_clear(&lease->error);
    Arena arena = {};
    Node *record = nullptr;
    lease->error = reply->error ? TAKE(reply->error)
                                : json_parse(&arena, reply->body, reply->body_length, &record);
    if (!lease->error && !node_is_map(node_find(record, "metadata")))
        lease->error = error_new(ERROR_TRANSIENT, "the server's answer is not a Lease");
    lease->must_read = lease->error != nullptr;
    if (lease->error) {
        arena_free(&arena);
        return;
    }
    if (!text_equal(NODE_TEXT(record, "spec", "holderIdentity"), kube_lease_holder(lease)) ||
        !text_equal(NODE_TEXT(record, "spec", "renewTime"),
                    NODE_TEXT(lease->record, "spec", "renewTime")))
        lease->changed_at = monotonic_now();
    arena_free(&lease->record_arena);
    lease->record_arena = arena;
    lease->record = record;
}

static void on_renewed(KubeLease *lease) {
    /* From when the request left: the others may have begun to count that early. */
    lease->held_until = lease->sent_at + lease->options.duration * 2 / 3;
    uint64_t now = monotonic_now();
    timer_start(&lease->deadline, lease->held_until > now ? lease->held_until - now : 0,
                on_deadline, lease);
    if (lease->leading)
        return;
    lease->leading = true;
    lease->options.gained(lease->options.context,
                          NODE_TEXT(lease->record, "metadata", "annotations", state_annotation));
}

static void on_written(void *context, KubeReply *reply) {
    KubeLease *lease = context;
    observe(lease, reply);
    bool outraced = reply->fault == KUBE_STALE || reply->fault == KUBE_ALREADY_EXISTS;
    if (outraced)
        error_clear(&lease->error);
    bool hurry = outraced || (!lease->error && lease->state_is_new);
    timer_start(&lease->next_step, hurry ? retry_period(lease) / 20 : retry_period(lease), step,
                lease);
    if (lease->released && !outraced)
        end_release(lease);
    else if (!lease->must_read)
        on_renewed(lease);
}

static const char *timestamp(Arena *arena) {
    struct timespec now;
    struct tm parts;
    char seconds[32];
    clock_gettime(CLOCK_REALTIME, &now);
    (void)strftime(seconds, sizeof seconds, "%Y-%m-%dT%H:%M:%S", gmtime_r(&now.tv_sec, &parts));
    return arena_format(arena, "%s.%06ldZ", seconds, now.tv_nsec / 1000);
}

static Node *next_record(const KubeLease *lease, Arena *arena) {
    Node *record =
        lease->record ? node_clone(arena, lease->record) : node_new(arena, NODE_MAP, nullptr);
    node_put_string(arena, record, "apiVersion", lease_kind.api_version);
    node_put_string(arena, record, "kind", "Lease");
    Node *metadata = node_ensure(arena, record, "metadata", NODE_MAP, nullptr);
    node_put_string(arena, metadata, "name", lease->options.name);
    node_remove(node_find(metadata, "managedFields"));
    if (lease->state)
        node_put_string(arena, node_ensure(arena, metadata, "annotations", NODE_MAP, nullptr),
                        state_annotation, lease->state);

    Node *spec = node_ensure(arena, record, "spec", NODE_MAP, nullptr);
    node_put_string(arena, spec, "holderIdentity", lease->released ? "" : lease->options.identity);
    node_put_int(arena, spec, "leaseDurationSeconds",
                 (int64_t)((lease->options.duration + SECONDS - 1) / SECONDS));
    node_put_string(arena, spec, "renewTime", timestamp(arena));
    if (!names_us(lease)) {
        node_put_string(arena, spec, "acquireTime", timestamp(arena));
        node_put_int(arena, spec, "leaseTransitions",
                     node_int(node_find(spec, "leaseTransitions"), -1) + 1);
    }
    return record;
}

static KubeRef reference_to(const KubeLease *lease) {
    return (KubeRef){&lease_kind, lease->options.namespace, lease->options.name};
}

static void send_request(KubeLease *lease, KubeRequest request, KubeCallback *callback) {
    request.group = lease;
    request.urgent = true;
    request.unguarded = true;
    request.timeout = lease->options.duration / 4;
    lease->sent_at = monotonic_now();
    lease->call = kube_send(lease->client, &request, callback, lease);
}

/* The record's resourceVersion makes sure that only one of several writers wins. */
static void write_record(KubeLease *lease) {
    AUTO_ARENA Arena arena = {};
    KubeRef object = reference_to(lease);
    KubeWrite write = {.manager = "syncd",
                       .body = json_text(&arena, next_record(lease, &arena), 0)};
    lease->state_is_new = false;
    send_request(lease,
                 lease->record ? kube_update_request(&arena, &object, &write)
                               : kube_create_request(&arena, &object, &write),
                 on_written);
}

/* How much longer another holder must stay silent before the Lease is free. */
static uint64_t time_to_expiry(const KubeLease *lease) {
    if (!*kube_lease_holder(lease) || names_us(lease))
        return 0;
    int64_t seconds = node_int(NODE_GET(lease->record, "spec", "leaseDurationSeconds"), 0);
    uint64_t expiry =
        lease->changed_at + (seconds > 0 ? (uint64_t)seconds * SECONDS : lease->options.duration);
    uint64_t now = monotonic_now();
    return expiry > now ? expiry - now : 0;
}

static void on_read(void *context, KubeReply *reply) {
    KubeLease *lease = context;
    observe(lease, reply);
    if (lease->released && (lease->error || !names_us(lease))) {
        end_release(lease);
        return;
    }
    /* The holder of a deleted Lease may not know yet, so it keeps its time. */
    uint64_t wait = time_to_expiry(lease);
    if (reply->fault == KUBE_NOT_FOUND && wait == 0) {
        lease->record = nullptr;
        write_record(lease);
    } else if (!lease->error && wait == 0) {
        write_record(lease);
    } else {
        uint64_t period = retry_period(lease);
        timer_start(&lease->next_step, wait > 0 && wait < period ? wait : period, step, lease);
        if (wait > 0)
            stand_down(lease, "another agent holds the Lease");
    }
}

static void step(void *context) {
    KubeLease *lease = context;
    AUTO_ARENA Arena arena = {};
    KubeRef object = reference_to(lease);
    if (lease->leading && !lease->must_read)
        write_record(lease);
    else
        send_request(lease, kube_get_request(&arena, &object), on_read);
}

KubeLease *kube_lease_start(KubeClient *client, const KubeLeaseOptions *options) {
    KubeLease *lease = NEW(KubeLease);
    lease->client = client;
    lease->options = *options;
    lease->options.namespace = arena_strdup(&lease->options_arena, options->namespace);
    lease->options.name = arena_strdup(&lease->options_arena, options->name);
    lease->options.identity = arena_strdup(&lease->options_arena, options->identity);
    if (!options->duration)
        lease->options.duration = default_duration;
    timer_start(&lease->next_step, 0, step, lease);
    return lease;
}

void kube_lease_free(KubeLease *lease) {
    if (!lease)
        return;
    kube_cancel(lease->call);
    timer_stop(&lease->next_step);
    timer_stop(&lease->deadline);
    error_free(lease->error);
    free(lease->state);
    arena_free(&lease->record_arena);
    arena_free(&lease->options_arena);
    free(lease);
}

bool kube_lease_is_held(const KubeLease *lease) {
    return lease->leading && !lease->released && monotonic_now() < lease->held_until;
}

const char *kube_lease_holder(const KubeLease *lease) {
    return NODE_TEXT(lease->record, "spec", "holderIdentity");
}

const Error *kube_lease_error(const KubeLease *lease) {
    return lease->error;
}

void kube_lease_set_state(KubeLease *lease, const char *state) {
    if (!lease->leading || lease->released || text_equal(lease->state, state))
        return;
    text_replace(&lease->state, state);
    lease->state_is_new = true;
    if (!lease->call)
        timer_start(&lease->next_step, 0, step, lease);
}

void kube_lease_release(KubeLease *lease, void (*done)(void *context), void *context) {
    lease->released = done;
    lease->released_context = context;
    bool may_hold = lease->leading || lease->call;
    lease->must_read |= lease->call != nullptr;
    kube_cancel(TAKE(lease->call));
    timer_start(&lease->next_step, 0, may_hold ? step : end_release, lease);
    timer_start(&lease->deadline, release_timeout, end_release, lease);
}
