#include <string.h>

#include "agent/git/url.h"
#include "agent/kube/client.h"
#include "agent/system/timer.h"
#include "agent/worker/cluster_probe.h"
#include "transform/tree/json.h"

typedef struct {
    Arena *arena;
    Node *answer;
    Error *error;
} Question;

static void on_reply(void *context, KubeReply *reply) {
    Question *question = context;
    question->error = reply->error ? TAKE(reply->error)
                                   : json_parse(question->arena, reply->body, reply->body_length,
                                                &question->answer);
}

static Error *ask(Arena *arena, KubeClient *client, const KubeRequest *request, Node **out_answer) {
    Question question = {.arena = arena};
    KubeCall *call = kube_send(client, request, on_reply, &question);
    while (!question.answer && !question.error) {
        if (sd_event_run(event_loop(), UINT64_MAX) < 0) {
            kube_cancel(call);
            return error_new(ERROR_SYSTEM, "the event loop failed");
        }
    }
    *out_answer = question.answer;
    return question.error;
}

/* A review is a question: the server stores nothing. */
static Error *note_permission(Arena *arena, KubeClient *client, const char *verb, Node *facts,
                              const char *key) {
    const char *body = arena_format(
        arena,
        "{\"spec\":{\"resourceAttributes\":{\"group\":\"*\",\"resource\":\"*\",\"verb\":\"%s\"}}}",
        verb);
    const KubeRequest request = {
        .method = "POST",
        .path = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews",
        .content_type = "application/json",
        .body = body,
        .body_length = strlen(body),
    };
    Node *review = nullptr;
    TRY(ask(arena, client, &request, &review));
    node_put_bool(arena, facts, key, node_bool(NODE_GET(review, "status", "allowed"), false));
    return nullptr;
}

static Error *gather_facts(Arena *arena, KubeClient *client, Node *facts) {
    const Kubeconfig *kubeconfig = nullptr;
    TRY(kube_client_config(client, &kubeconfig));
    node_put_string(arena, facts, "server", url_redact(arena, kubeconfig->server));
    Node *version = nullptr;
    TRY(ask(arena, client, &(KubeRequest){.path = "/version"}, &version));
    node_put_string(arena, facts, "version", NODE_TEXT(version, "gitVersion"));
    TRY(note_permission(arena, client, "watch", facts, "reads"));
    return note_permission(arena, client, "patch", facts, "writes");
}

static Error *run_probe(Arena *arena, const Node *request, Buffer *answer) {
    KubeClient *client = kube_client_new(&(KubeconfigSource){
        .path = node_text(node_find(request, "kubeconfig")),
        .context = node_text(node_find(request, "context")),
    });
    Node *facts = node_new(arena, NODE_MAP, nullptr);
    Error *error = gather_facts(arena, client, facts);
    kube_client_free(client);
    event_loop_close();
    if (!error)
        json_write(answer, facts, 0);
    return error;
}

const WorkerType cluster_probe_worker = {.name = "probe-cluster", .run = run_probe};
