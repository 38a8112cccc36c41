/* list.c: the paged list of watch.h. */
#include <stdlib.h>

#include "agent/kube/query.h"
#include "transform/base/text.h"
#include "transform/tree/json.h"

enum {
    METADATA_PAGE = 500,
    FULL_PAGE = 100,
};
static const char accept_metadata_list[] =
    "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";

struct KubeList {
    KubeClient *client;
    KubeQuery query;
    KubeObjectCallback *on_object;
    KubeListCallback *on_end;
    void *context;
    KubeCall *call; /* nullptr while a page is being reported. */
    bool cancelled;
};

static void on_page(void *context, KubeReply *reply);

static void request_page(KubeList *list, const char *token) {
    AUTO_BUFFER Buffer path = {};
    query_append_path(&path, &list->query);
    buffer_format(&path, "limit=%d", list->query.full_objects ? FULL_PAGE : METADATA_PAGE);
    if (token) {
        buffer_append_text(&path, "&continue=");
        http_append_escaped(&path, token);
    }
    KubeRequest request = {
        .path = path.data,
        .accept = list->query.full_objects ? nullptr : accept_metadata_list,
        .impersonate = list->query.impersonate,
        .group = accept_metadata_list, /* All lists share one turn, apart from any caller's. */
    };
    list->call = kube_send(list->client, &request, on_page, list);
}

static void free_list(KubeList *list) {
    query_clear(&list->query);
    free(list);
}

static void end(KubeList *list, KubeFault fault, const Error *error, const char *version) {
    list->on_end(list->context, fault, error, version);
    free_list(list);
}

static void report_items(KubeList *list, Arena *arena, const Node *page) {
    NODE_EACH (item, node_find(page, "items")) {
        if (list->cancelled || !node_is_map(item))
            continue;
        if (list->query.full_objects) { /* The items of a built-in kind come without these. */
            node_put_string(arena, item, "apiVersion", list->query.kind->api_version);
            node_put_string(arena, item, "kind", list->query.kind->kind);
        }
        list->on_object(list->context, KUBE_LISTED, item);
    }
}

static void on_page(void *context, KubeReply *reply) {
    KubeList *list = context;
    list->call = nullptr;
    if (reply->error) {
        /* A collection has no name, so whatever a 404 says, it is the kind that is missing. */
        end(list, reply->status == 404 ? KUBE_KIND_NOT_SERVED : reply->fault, reply->error,
            nullptr);
        return;
    }
    AUTO_ARENA Arena arena = {};
    Node *page = nullptr;
    error_free(json_parse(&arena, reply->body, reply->body_length, &page));
    if (!node_find(page, "items")) {
        AUTO_ERROR Error *error = error_new(ERROR_TRANSIENT, "the server's answer is not a list");
        end(list, KUBE_SERVER_FAULT, error, nullptr);
        return;
    }
    report_items(list, &arena, page);
    const char *token = NODE_TEXT(page, "metadata", "continue");
    if (list->cancelled)
        free_list(list);
    else if (*token)
        request_page(list, token);
    else
        end(list, KUBE_OK, nullptr, NODE_TEXT(page, "metadata", "resourceVersion"));
}

KubeList *kube_list(KubeClient *client, const KubeQuery *query, KubeObjectCallback *on_object,
                    KubeListCallback *on_end, void *context) {
    KubeList *list = NEW(KubeList);
    *list = (KubeList){.client = client,
                       .query = query_copy(query),
                       .on_object = on_object,
                       .on_end = on_end,
                       .context = context};
    request_page(list, nullptr);
    return list;
}

void kube_list_cancel(KubeList *list) {
    if (!list)
        return;
    list->cancelled = true;
    if (list->call) {
        kube_cancel(list->call);
        free_list(list);
    }
}
