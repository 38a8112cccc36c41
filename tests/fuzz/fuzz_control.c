/* Gives any bytes to the daemon as a control request. Its ledger is in memory and has one object.
 * The loop never runs and no worker starts, so a request reaches no host, file or program. */
#include <string.h>

#include "agent/daemon/claim.h"
#include "agent/daemon/control/call.h"
#include "agent/system/log.h"
#include "agent/worker/worker.h"
#include "tests/fuzz/fuzz.h"
#include "transform/tree/json.h"
#include "transform/tree/origins.h"

/* These take the place of agent/worker/queue.c. */
Worker *worker_start([[maybe_unused]] const WorkerRequest *request,
                     [[maybe_unused]] WorkerCallback *callback, [[maybe_unused]] void *context) {
    return must_calloc(1, 1);
}

void worker_cancel(Worker *worker) {
    free(worker);
}

void worker_prepare_spare(void) {
}

void worker_drop_spare(void) {
}

static void add_object(App *app) {
    static const char body[] = "{\"spec\":{\"replicas\":1,\"ports\":[{\"name\":\"a\"}]}}";
    const ObjectRecord record = {.id = {"apps", "Deployment", "shop", "web"},
                                 .version = "v1",
                                 .standing = STANDING_ENFORCED};
    Claim *claim = claim_new(app, &record);
    claim_save(claim);

    AUTO_ARENA Arena arena = {};
    AUTO_BUFFER Buffer origins = {};
    Node *tree = nullptr;
    REQUIRE(succeeded(json_parse(&arena, body, strlen(body), &tree)));
    origins_pack(&origins, tree);
    const Leaves leaves = {.body = {body, strlen(body)}, .origins = buffer_bytes(&origins)};
    store_save_leaves(app->daemon->store, claim->record.row, &leaves);
}

static Daemon *start_daemon(void) {
    static const ConfigOptions options = {.repository = "/nonexistent/shop",
                                          .kubeconfig = "/nonexistent/kubeconfig",
                                          .state_dir = "/nonexistent/state"};
    Config *config = nullptr;
    REQUIRE(succeeded(config_from_options(&options, &config)));
    Daemon *daemon = daemon_new(config, RUN_REQUEST, true);
    REQUIRE(succeeded(daemon_start(daemon)));
    add_object(daemon_app(daemon, "shop"));
    return daemon;
}

static void count_line(void *context, const Node *line) {
    REQUIRE(node_is_map(line));
    ++*(int *)context;
}

static void ignore_line([[maybe_unused]] void *context, [[maybe_unused]] const Node *line) {
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    log_set_level(LOG_LEVEL_ERROR);
    Daemon *daemon = start_daemon();
    int answers = 0;
    Call call = {.daemon = daemon, .line = {ignore_line, count_line, &answers}, .file = -1};
    call_begin(&call, (const char *)data, size, true);
    /* It is answered once, or else something is bound to answer it later. */
    REQUIRE(answers == 1 || (answers == 0 && (call.conclude || call.job)));
    REQUIRE(succeeded(store_failure(daemon->store)));
    call_clear(&call);
    daemon_free(daemon);
    return 0;
}
