#include "agent/worker/cluster_probe.h"

#include <string.h>
#include <unistd.h>

#include "agent/system/timer.h"
#include "transform/tree/json.h"

#define PROBE_TIMEOUT (20 * SECONDS)

/* A credential plugin may need any of them. */
static const char *const *all_variable_names(Arena *arena) {
    Vector names = {};
    for (char **entry = environ; *entry; entry++)
        vector_push(arena, &names, arena_copy(arena, *entry, strcspn(*entry, "=")));
    vector_push(arena, &names, nullptr);
    return (const char *const *)names.items;
}

Error *probe_cluster(Arena *arena, const ClusterConfig *cluster, Node **out_facts) {
    Node *body = node_new(arena, NODE_MAP, nullptr);
    node_put_string(arena, body, "kubeconfig", cluster->kubeconfig);
    node_put_string(arena, body, "context", cluster->context);
    const WorkerRequest request = {
        .name = "probe-cluster",
        .body = body,
        .timeout = PROBE_TIMEOUT,
        .variables = all_variable_names(arena),
    };
    AUTO_BUFFER Buffer answer = {};
    TRY(worker_call(&request, &answer));
    return json_parse(arena, buffer_text(&answer), answer.length, out_facts);
}
