#include "agent/kube/client.h"

#include <stdlib.h>

#include "agent/kube/credentials.h"
#include "agent/kube/queue.h"
#include "agent/system/timer.h"
#include "transform/base/text.h"
#include "transform/tree/json.h"

enum {
    ANSWER_LIMIT = 256 << 20,
    THROTTLED_RETRIES = 5,
    CUT_RETRIES = 3,
};
/* The first is past a webhook's usual 10 s, the second past the server's own limit for a write. */
static const uint64_t first_stall_timeout = 11 * SECONDS;
static const uint64_t second_stall_timeout = 36 * SECONDS;
/* A quiet watch gets a bookmark each minute. */
static const uint64_t stream_stall_timeout = 68 * SECONDS;
static const uint64_t longest_retry_after = 30 * SECONDS;

struct KubeClient {
    Credentials *credentials;
    HttpPool *requests;
    HttpPool *streams;
    Queue queue;
    TAILQ_HEAD(, KubeCall) calls;
    Timer dispatch;
    uint64_t answers; /* How many showed that the server works and knows us. */
    bool (*may_write)(void *context);
    void *guard_context;
};

struct KubeCall {
    TAILQ_ENTRY(KubeCall) link;
    KubeClient *client;
    KubeRequest request; /* Its strings are in `strings`. */
    Buffer strings;
    KubeCallback *callback;
    void *context;
    Ticket ticket;
    HttpCall *http;
    Timer timer;
    KubeReply failure; /* One that waits for the timer to deliver it. */
    unsigned edition;  /* Of the credentials that it was sent with. */
    uint64_t answers_at_launch;
    unsigned retries;
    bool was_refused;
    bool has_stalled;
};

static void dispatch(void *context);

static void detach(KubeCall *call) {
    timer_stop(&call->timer);
    http_cancel(TAKE(call->http));
    queue_remove(&call->client->queue, &call->ticket);
    TAILQ_REMOVE(&call->client->calls, call, link);
}

static void free_call(KubeCall *call) {
    error_free(call->failure.error);
    buffer_clear(&call->strings);
    free(call);
}

static void finish(KubeCall *call, KubeReply *reply) {
    detach(call);
    dispatch(call->client);
    call->callback(call->context, reply);
    error_clear(&reply->error);
    free_call(call);
}

static void deliver_failure(void *context) {
    KubeCall *call = context;
    finish(call, &call->failure);
}

static void fail_soon(KubeCall *call, KubeFault fault, Error *error) {
    queue_remove(&call->client->queue, &call->ticket);
    call->failure = (KubeReply){.fault = fault, .error = error, .body = ""};
    timer_start(&call->timer, 0, deliver_failure, call);
}

static void fail_waiting_calls(KubeClient *client, KubeFault fault, const Error *error) {
    KubeCall *call;
    TAILQ_FOREACH(call, &client->calls, link)
    if (ticket_is_waiting(&call->ticket))
        fail_soon(call, fault, error_copy(error));
}

static void enqueue(void *context) {
    KubeCall *call = context;
    Queue *queue = &call->client->queue;
    bool urgent = call->request.urgent || call->request.stream;
    queue_remove(queue, &call->ticket);
    queue_add(queue, &call->ticket, urgent ? &queue_urgent_group : call->request.group,
              call->retries > 0);
    dispatch(call->client);
}

static bool is_throttled(const HttpResponse *response) {
    return response->status == 429 || (response->status >= 500 && response->retry_after > 0);
}

/* Whether no other request has got through since this one left. */
static bool is_alone(const KubeCall *call) {
    return call->client->answers == call->answers_at_launch;
}

static bool should_retry(KubeCall *call, const HttpResponse *response, KubeFault fault) {
    if (response->status == 401 || response->outcome == HTTP_UNTRUSTED) {
        credentials_refused(call->client->credentials, call->edition);
        bool first_refusal = !call->was_refused;
        call->was_refused = true;
        return first_refusal;
    }
    if (is_throttled(response) && (call->request.stream || !call->request.timeout))
        return call->retries < THROTTLED_RETRIES;
    if (call->request.timeout)
        return false;
    if (response->outcome == HTTP_TIMED_OUT) {
        bool first_stall = !call->has_stalled;
        call->has_stalled = true;
        return first_stall;
    }
    bool only_this_connection =
        response->outcome == HTTP_CUT || (response->outcome == HTTP_UNREACHABLE && !is_alone(call));
    bool only_this_answer = fault == KUBE_SERVER_FAULT && !call->request.stream;
    return (only_this_connection || only_this_answer) && call->retries < CUT_RETRIES;
}

static uint64_t retry_delay(const KubeCall *call, const HttpResponse *response) {
    uint64_t asked =
        response->retry_after < longest_retry_after ? response->retry_after : longest_retry_after;
    uint64_t first = is_throttled(response) && !asked ? 250 * MILLISECONDS : 20 * MILLISECONDS;
    return asked + backoff_delay(call->retries, first, 2 * SECONDS);
}

static KubeReply read_response(const KubeCall *call, HttpResponse *response) {
    KubeReply reply = {
        .status = response->status,
        .body = buffer_text(&response->body),
        .body_length = response->body.length,
        .etag = response->etag,
        .connected = response->outcome != HTTP_UNREACHABLE && response->outcome != HTTP_UNTRUSTED,
    };
    if (response->error) {
        reply.error = TAKE(response->error);
        reply.fault = response->outcome == HTTP_ABANDONED ? KUBE_INVALID : KUBE_UNREACHABLE;
        if (response->outcome == HTTP_UNTRUSTED)
            error_as(reply.error, ERROR_TRANSIENT); /* As the clock or the files may be mended. */
    } else if (reply.status / 100 != 2 && !(reply.status == 304 && call->request.if_none_match)) {
        AUTO_ARENA Arena arena = {};
        Node *status = nullptr;
        error_free(json_parse(&arena, reply.body, reply.body_length, &status));
        KubeRefusal refusal = {reply.status, status, call->request.path, call->request.sensitive};
        reply.fault = kube_fault_read(&refusal, &reply.error);
    }
    return reply;
}

static void on_response(void *context, HttpResponse *response) {
    KubeCall *call = context;
    KubeClient *client = call->client;
    call->http = nullptr;
    if (response->outcome == HTTP_ANSWERED && !call->request.stream)
        queue_note_answer(&client->queue, response->wait, response->status == 429);
    KubeReply reply = read_response(call, response);
    if (should_retry(call, response, reply.fault)) {
        error_free(reply.error);
        /* It keeps its slot meanwhile, so a server that asks for a rest gets one. */
        timer_start(&call->timer, retry_delay(call, response), enqueue, call);
        call->retries++;
        return;
    }
    if (reply.fault != KUBE_UNREACHABLE && reply.fault != KUBE_UNAUTHORIZED &&
        reply.fault != KUBE_THROTTLED)
        client->answers++;
    else if (is_alone(call) && !call->request.timeout)
        fail_waiting_calls(client, reply.fault, reply.error);
    finish(call, &reply);
}

static bool on_stream(void *context, const char *bytes, size_t length) {
    KubeCall *call = context;
    return call->request.stream(call->context, bytes, length);
}

static void add_header(Arena *arena, Vector *headers, const char *name, const char *value) {
    if (value)
        vector_push(arena, headers, arena_format(arena, "%s: %s", name, value));
}

static Vector headers_for(Arena *arena, const KubeRequest *request, const Kubeconfig *config) {
    Vector headers = {};
    add_header(arena, &headers, "Authorization", config->authorization);
    add_header(arena, &headers, "Accept", request->accept ? request->accept : "application/json");
    add_header(arena, &headers, "Content-Type", request->content_type);
    add_header(arena, &headers, "If-None-Match", request->if_none_match);
    add_header(arena, &headers, "Impersonate-User", request->impersonate);
    if (!request->impersonate)
        VECTOR_EACH (const char, line, &config->impersonation)
            vector_push(arena, &headers, line);
    vector_push(arena, &headers, nullptr);
    return headers;
}

static uint64_t stall_timeout_for(const KubeCall *call) {
    if (call->request.stream)
        return stream_stall_timeout;
    return call->has_stalled ? second_stall_timeout : first_stall_timeout;
}

static void launch(KubeCall *call, const Kubeconfig *config) {
    KubeClient *client = call->client;
    const KubeRequest *request = &call->request;
    bool guarded = client->may_write && !request->unguarded && request->method &&
                   !text_equal(request->method, "GET");
    if (guarded && !client->may_write(client->guard_context)) {
        fail_soon(call, KUBE_WRITES_OFF,
                  error_new(ERROR_TRANSIENT, "not written, as this agent is not the leader"));
        return;
    }
    AUTO_ARENA Arena arena = {};
    HttpRequest http = {
        .method = request->method,
        .url = arena_format(&arena, "%s%s", config->server, request->path),
        .headers = (const char *const *)headers_for(&arena, request, config).items,
        .body = request->body,
        .body_length = request->body_length,
        .route = config->route,
        .timeout = request->timeout,
        .stall_timeout = stall_timeout_for(call),
        .body_limit = ANSWER_LIMIT,
        .stream = request->stream ? on_stream : nullptr,
    };
    call->edition = credentials_edition(client->credentials);
    call->answers_at_launch = client->answers;
    if (request->stream)
        queue_remove(&client->queue, &call->ticket);
    call->http =
        http_send(request->stream ? client->streams : client->requests, &http, on_response, call);
}

/* Sends all that may leave now. It never calls back. */
static void dispatch(void *context) {
    KubeClient *client = context;
    if (client->queue.lane_count == 0)
        return;
    const Kubeconfig *config = nullptr;
    AUTO_ERROR Error *error = error_as(credentials_get(client->credentials, &config), ERROR_USAGE);
    if (error) {
        fail_waiting_calls(client, KUBE_BAD_CONFIG, error);
        return;
    }
    for (Ticket *ticket; config && (ticket = queue_next(&client->queue));)
        launch(ticket->owner, config);
}

/* One allocation holds all the strings, as a large sync queues thousands of requests. */
static void copy_strings(KubeCall *call) {
    KubeRequest *request = &call->request;
    const char **texts[] = {&request->method, &request->path,        &request->content_type,
                            &request->accept, &request->impersonate, &request->if_none_match};
    size_t offsets[ARRAY_LENGTH(texts)];
    buffer_append(&call->strings, request->body ? request->body : "", request->body_length);
    for (size_t i = 0; i < ARRAY_LENGTH(texts); i++) {
        buffer_append_char(&call->strings, '\0');
        offsets[i] = call->strings.length;
        buffer_append_text(&call->strings, *texts[i] ? *texts[i] : "");
    }
    for (size_t i = 0; i < ARRAY_LENGTH(texts); i++)
        if (*texts[i])
            *texts[i] = call->strings.data + offsets[i];
    if (request->body)
        request->body = call->strings.data;
}

KubeCall *kube_send(KubeClient *client, const KubeRequest *request, KubeCallback *callback,
                    void *context) {
    KubeCall *call = NEW(KubeCall);
    *call = (KubeCall){.client = client,
                       .request = *request,
                       .callback = callback,
                       .context = context,
                       .ticket.owner = call};
    copy_strings(call);
    TAILQ_INSERT_TAIL(&client->calls, call, link);
    if (request->path)
        enqueue(call);
    else
        fail_soon(call, KUBE_INVALID,
                  error_new(ERROR_INVALID, "a name or namespace may not be empty, be \".\" or "
                                           "\"..\", or contain \"/\""));
    return call;
}

void kube_cancel(KubeCall *call) {
    if (!call)
        return;
    timer_start(&call->client->dispatch, 0, dispatch, call->client);
    detach(call);
    free_call(call);
}

void kube_cancel_group(KubeClient *client, const void *group) {
    for (KubeCall *call = TAILQ_FIRST(&client->calls), *next; call; call = next) {
        next = TAILQ_NEXT(call, link);
        if (call->request.group == group)
            kube_cancel(call);
    }
}

KubeClient *kube_client_new(const KubeconfigSource *source) {
    KubeClient *client = NEW(KubeClient);
    client->credentials = credentials_new(source, dispatch, client);
    client->requests = http_pool_new(HTTP_KEEP_ALIVE);
    client->streams = http_pool_new(HTTP_MULTIPLEX);
    queue_init(&client->queue);
    TAILQ_INIT(&client->calls);
    return client;
}

void kube_client_free(KubeClient *client) {
    if (!client)
        return;
    while (!TAILQ_EMPTY(&client->calls))
        kube_cancel_group(client, TAILQ_FIRST(&client->calls)->request.group);
    timer_stop(&client->dispatch);
    http_pool_free(client->requests);
    http_pool_free(client->streams);
    credentials_free(client->credentials);
    free(client);
}

void kube_client_set_source(KubeClient *client, const KubeconfigSource *source) {
    credentials_set_source(client->credentials, source);
    timer_start(&client->dispatch, 0, dispatch, client);
}

Error *kube_client_config(KubeClient *client, const Kubeconfig **out) {
    return error_as(credentials_config(client->credentials, out), ERROR_USAGE);
}

const char *kube_client_namespace(KubeClient *client) {
    const Kubeconfig *config = nullptr;
    error_free(kube_client_config(client, &config));
    return config ? config->namespace : "default";
}

void kube_client_guard_writes(KubeClient *client, bool (*may_write)(void *context), void *context) {
    client->may_write = may_write;
    client->guard_context = context;
}
