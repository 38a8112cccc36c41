#include "agent/daemon/errand/answer.h"

#include "transform/base/text.h"
#include "transform/tree/json.h"

Node *answer_object(Arena *arena, KubeReply *reply, const char *name) {
    if (reply->fault != KUBE_OK)
        return nullptr;
    Node *object = nullptr;
    AUTO_ERROR Error *error = json_parse(arena, reply->body, reply->body_length, &object);
    if (!error && text_equal(NODE_TEXT(object, "metadata", "name"), name))
        return object;
    reply->fault = KUBE_SERVER_FAULT;
    reply->error = error_new(ERROR_TRANSIENT, "the cluster's address answered with something that "
                                              "is not the object; is a proxy in the way?");
    return nullptr;
}

bool fault_is_general(KubeFault fault) {
    return fault == KUBE_BAD_CONFIG || fault == KUBE_UNREACHABLE || fault == KUBE_UNAUTHORIZED ||
           fault == KUBE_WRITES_OFF;
}
