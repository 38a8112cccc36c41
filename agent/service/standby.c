#include "agent/service/standby.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "agent/kube/lease.h"
#include "agent/service/handover.h"
#include "agent/system/log.h"
#include "transform/base/text.h"
#include "transform/tree/json.h"

/* The identity under which this ledger last led. */
static const char identity_setting[] = "leaseIdentity";

struct Standby {
    Daemon *daemon;
    char *identity;
    KubeClient *client; /* Its own, so that neither a reload nor a large sync delays a renewal. */
    KubeLease *lease;
    Timer save_timer;

    /* Between gaining the Lease and leading. */
    Arena arena;
    Node *handover;
    Node *awaited; /* Sources, by name, with the commit that the old leader had. */
    SourceLookup *lookup;
    const char *looked_from; /* Where the first of them stood at the last lookup. */
};

static void save_handover(void *context) {
    const Standby *standby = context;
    if (standby->daemon->standby)
        return;
    AUTO_ARENA Arena arena = {};
    const Node *handover = handover_describe(&arena, standby->daemon, standby->identity);
    kube_lease_set_state(standby->lease, json_text(&arena, handover, JSON_SORTED));
}

void standby_note_change(Standby *standby) {
    timer_start(&standby->save_timer, 0, save_handover, standby);
}

static void stop_catching_up(Standby *standby) {
    source_lookup_cancel(TAKE(standby->lookup));
    arena_free(&standby->arena);
    standby->handover = standby->awaited = nullptr;
    standby->looked_from = nullptr;
}

static void lead(Standby *standby) {
    Daemon *daemon = standby->daemon;
    if (standby->handover)
        handover_adopt(daemon, standby->handover);
    stop_catching_up(standby);
    store_set_setting(daemon->store, identity_setting, standby->identity);
    daemon_set_standby(daemon, false);
    standby_note_change(standby);
    log_info(nullptr, "this agent now leads, as %s", standby->identity);
}

static void stop_awaiting_first(Standby *standby) {
    node_remove(node_at(standby->awaited, 0));
    standby->looked_from = nullptr;
}

static void on_looked_up(void *context, Error *error, [[maybe_unused]] const char *commit) {
    Standby *standby = context;
    standby->lookup = nullptr;
    if (!error)
        stop_awaiting_first(standby);
    error_free(error);
    daemon_review(standby->daemon);
}

/* Otherwise a node with a dead link or an old bundle would take the cluster back in time. */
static bool has_caught_up(Standby *standby, const Node *awaited) {
    GitSource *source = daemon_source(standby->daemon, awaited->key);
    if (!source || !text_is_commit(node_text_or_empty(awaited)))
        return true;
    const char *commit = source_commit(source);
    if (text_equal(commit, awaited->text))
        return true;
    if (source_is_fetching(source))
        return false;
    /* Such a source is right wherever a fetch puts it, behind a force-push too. */
    if (!source_is_forward_only(source_config(source)) && (!source_error(source) || !commit))
        return true;
    if (commit && !text_equal(standby->looked_from, commit)) {
        standby->looked_from = arena_strdup(&standby->arena, commit);
        standby->lookup = source_look_back(source, awaited->text, on_looked_up, standby);
    }
    return false;
}

void standby_note_review(Standby *standby) {
    if (!standby->handover || standby->lookup)
        return;
    while (node_count(standby->awaited) > 0) {
        if (!has_caught_up(standby, node_at(standby->awaited, 0)))
            return;
        stop_awaiting_first(standby);
    }
    lead(standby);
}

static void on_gained(void *context, const char *state) {
    Standby *standby = context;
    Daemon *daemon = standby->daemon;
    Node *handover = nullptr;
    AUTO_ERROR Error *error = json_parse(&standby->arena, state, strlen(state), &handover);
    AUTO_FREE char *last_identity = store_setting(daemon->store, identity_setting);
    /* If nobody else has led since, the ledger is at least as new as the Lease. */
    if (error || text_equal(NODE_TEXT(handover, "leader"), last_identity)) {
        lead(standby);
        return;
    }
    standby->handover = handover;
    Node *sources = node_find(handover, "sources");
    standby->awaited = node_is_map(sources) ? sources : nullptr;
    VECTOR_EACH (GitSource, source, &daemon->sources)
        source_fetch_now(source);
    daemon_review(daemon);
}

static void on_lost(void *context, const char *reason) {
    Standby *standby = context;
    log_warning(nullptr, "this agent no longer leads, and writes nothing: %s", reason);
    stop_catching_up(standby);
    daemon_set_standby(standby->daemon, true);
}

/* Random, since nodes made from one image can have the same host name. */
static char *new_identity(void) {
    struct utsname host = {};
    uname(&host);
    return must_format("%s_%08x", host.nodename, arc4random());
}

static KubeconfigSource lease_cluster(const Config *config) {
    const ClusterConfig *cluster = config_cluster(config, config->leader_election.cluster);
    return (KubeconfigSource){.path = cluster->kubeconfig, .context = cluster->context};
}

Standby *standby_new(Daemon *daemon) {
    const LeaderElectionConfig *election = &daemon->config->leader_election;
    const KubeconfigSource cluster = lease_cluster(daemon->config);
    Standby *standby = NEW(Standby);
    standby->daemon = daemon;
    standby->identity = election->identity ? must_strdup(election->identity) : new_identity();
    standby->client = kube_client_new(&cluster);
    const KubeLeaseOptions options = {
        .namespace = election->namespace,
        .name = election->name,
        .identity = standby->identity,
        .duration = election->lease_duration,
        .gained = on_gained,
        .lost = on_lost,
        .context = standby,
    };
    standby->lease = kube_lease_start(standby->client, &options);
    daemon->lease = standby->lease;
    return standby;
}

void standby_reconfigure(Standby *standby, const Config *next) {
    const KubeconfigSource cluster = lease_cluster(next);
    kube_client_set_source(standby->client, &cluster);
    source_lookup_cancel(TAKE(standby->lookup));
    standby->looked_from = nullptr;
}

void standby_resign(Standby *standby, TimerCallback *done, void *context) {
    save_handover(standby);
    stop_catching_up(standby);
    kube_lease_release(standby->lease, done, context);
    /* A single run is at rest by now, and its ledger keeps the states that it reached. */
    if (standby->daemon->mode == RUN_DAEMON)
        daemon_set_standby(standby->daemon, true);
}

void standby_free(Standby *standby) {
    if (!standby)
        return;
    standby->daemon->standby = true;
    standby->daemon->lease = nullptr;
    stop_catching_up(standby);
    timer_stop(&standby->save_timer);
    kube_lease_free(standby->lease);
    kube_client_free(standby->client);
    free(standby->identity);
    free(standby);
}

const char *standby_reason(const Standby *standby, Arena *arena) {
    const Node *awaited = node_at(standby->awaited, 0);
    const Error *error = kube_lease_error(standby->lease);
    const char *holder = kube_lease_holder(standby->lease);
    if (awaited)
        return arena_format(arena, "it has the Lease, and waits for source %s to reach commit %.7s",
                            awaited->key, node_text_or_empty(awaited));
    if (error && error->kind != ERROR_NOT_FOUND)
        return arena_format(arena, "the Lease cannot be read: %s", error->message);
    return *holder && !text_equal(holder, standby->identity)
               ? arena_format(arena, "the leader is %s", holder)
               : "the election is under way";
}
