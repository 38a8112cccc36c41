#include "agent/kube/fault.h"

#include <string.h>

#include "transform/base/text.h"

static const char typed_patch_failure[] = "failed to create typed patch object";
static const char denial[] = "denied the request";

static const Node *causes_of(const Node *status) {
    return NODE_GET(status, "details", "causes");
}

static bool has_cause(const Node *status, const char *key, const char *value) {
    NODE_EACH (cause, causes_of(status))
        if (text_equal(NODE_TEXT(cause, key), value))
            return true;
    return false;
}

static bool contains_any(const char *text, const char *const *parts) {
    for (; *parts; parts++)
        if (text_contains(text, *parts))
            return true;
    return false;
}
#define CONTAINS_ANY(text, ...) contains_any(text, (const char *const[]){__VA_ARGS__, nullptr})

/* Immutability has no cause type of its own. An "Invalid value" message quotes the value, which
 * could say anything, so only its end counts. */
static bool says_immutable(const char *message) {
    if (text_starts_with(message, "Forbidden: "))
        return CONTAINS_ANY(message, "is immutable", "updates to statefulset spec",
                            "pod updates may not change", "may not be changed in an update") ||
               (text_starts_with(message, "Forbidden: updates to ") &&
                text_ends_with(message, " are forbidden."));
    static const char *const endings[] = {" is immutable", " is immutable.",
                                          "may not change once set", "cannot change roleRef"};
    for (size_t i = 0; i < ARRAY_LENGTH(endings); i++)
        if (text_ends_with(message, endings[i]))
            return true;
    return false;
}

static KubeFault classify_invalid(const Node *status) {
    if (has_cause(status, "field", "metadata.uid"))
        return KUBE_STALE;
    if (node_count(causes_of(status)) == 0) {
        /* All that the server says when a JSON patch does not fit the object. */
        bool patch_failed =
            CONTAINS_ANY(NODE_TEXT(status, "message"), "rejected our request", "test failed");
        return patch_failed ? KUBE_STALE : KUBE_INVALID;
    }
    bool all_immutable = true;
    NODE_EACH (cause, causes_of(status)) {
        const char *message = NODE_TEXT(cause, "message");
        if (text_starts_with(message, "Too long") &&
            TEXT_IS_ONE_OF(NODE_TEXT(cause, "field"), "[]", "data", "metadata.annotations"))
            return KUBE_TOO_LARGE;
        all_immutable = all_immutable && says_immutable(message);
    }
    return all_immutable ? KUBE_IMMUTABLE : KUBE_INVALID;
}

static bool addresses_a_namespace(const char *path) {
    static const char prefix[] = "/api/v1/namespaces/";
    if (!text_starts_with(path, prefix))
        return false;
    const char *name = path + strlen(prefix);
    return name[strcspn(name, "/?")] != '/';
}

static KubeFault classify_missing(const KubeRefusal *refusal) {
    const Node *details = node_find(refusal->body, "details");
    if (!*NODE_TEXT(details, "name") ||
        has_cause(refusal->body, "reason", "UnexpectedServerResponse"))
        return KUBE_KIND_NOT_SERVED;
    bool names_namespace =
        text_equal(NODE_TEXT(details, "kind"), "namespaces") && !*NODE_TEXT(details, "group");
    return names_namespace && !addresses_a_namespace(refusal->path) ? KUBE_NAMESPACE_MISSING
                                                                    : KUBE_NOT_FOUND;
}

static KubeFault classify_conflict(const Node *status) {
    if (has_cause(status, "reason", "FieldManagerConflict"))
        return KUBE_FIELD_CONFLICT;
    return text_equal(NODE_TEXT(status, "reason"), "AlreadyExists") ? KUBE_ALREADY_EXISTS
                                                                    : KUBE_STALE;
}

static KubeFault classify_forbidden(const Node *status, const char *message) {
    if (has_cause(status, "reason", "NamespaceTerminating"))
        return KUBE_NAMESPACE_TERMINATING;
    return CONTAINS_ANY(message, "exceeded quota", "failed quota", "violates PodSecurity")
               ? KUBE_ADMISSION_DENIED
               : KUBE_FORBIDDEN;
}

static KubeFault classify_server_fault(const char *message) {
    if (text_starts_with(message, typed_patch_failure))
        return KUBE_SCHEMA_MISMATCH;
    if (CONTAINS_ANY(message, "failed calling webhook", "conversion webhook for"))
        return KUBE_WEBHOOK_UNREACHABLE;
    if (CONTAINS_ANY(message, "request is too large", "larger than max"))
        return KUBE_TOO_LARGE;
    return KUBE_SERVER_FAULT;
}

static KubeFault classify(const KubeRefusal *refusal, const char *message) {
    /* A webhook or policy chooses its own status code. */
    if (text_contains(message, "admission webhook \"") && text_contains(message, denial))
        return KUBE_ADMISSION_DENIED;
    if (text_contains(message, "ValidatingAdmissionPolicy '"))
        return KUBE_ADMISSION_DENIED;
    switch (refusal->status) {
    case 401:
        return KUBE_UNAUTHORIZED;
    case 403:
        return classify_forbidden(refusal->body, message);
    case 404:
        return classify_missing(refusal);
    case 408:
        return KUBE_SERVER_FAULT;
    case 409:
        return classify_conflict(refusal->body);
    case 410:
        return KUBE_EXPIRED;
    case 413:
        return KUBE_TOO_LARGE;
    case 422:
        return classify_invalid(refusal->body);
    case 429:
        return KUBE_THROTTLED;
    default:
        return refusal->status / 100 == 4 ? KUBE_INVALID : classify_server_fault(message);
    }
}

static ErrorKind error_kind_of(KubeFault fault) {
    switch (fault) {
    case KUBE_UNAUTHORIZED:
    case KUBE_FORBIDDEN:
        return ERROR_DENIED;
    case KUBE_NOT_FOUND:
        return ERROR_NOT_FOUND;
    case KUBE_FIELD_CONFLICT:
    case KUBE_INVALID:
    case KUBE_IMMUTABLE:
    case KUBE_SCHEMA_MISMATCH:
    case KUBE_TOO_LARGE:
    case KUBE_ADMISSION_DENIED:
        return ERROR_INVALID;
    default:
        return ERROR_TRANSIENT;
    }
}

/* Whether the server wrote the message without looking at the request's body. */
static bool quotes_no_value(KubeFault fault, const char *message) {
    switch (fault) {
    case KUBE_FORBIDDEN:
        return text_contains(message, "is forbidden: User \"");
    case KUBE_UNAUTHORIZED:
    case KUBE_THROTTLED:
    case KUBE_NOT_FOUND:
    case KUBE_KIND_NOT_SERVED:
    case KUBE_NAMESPACE_MISSING:
    case KUBE_NAMESPACE_TERMINATING:
    case KUBE_STALE:
    case KUBE_ALREADY_EXISTS:
    case KUBE_TOO_LARGE:
    case KUBE_WEBHOOK_UNREACHABLE:
        return true;
    default:
        return false;
    }
}

/* Keeps the fields at fault and the type of each fault, and drops all that could be a value. */
static void describe_discreetly(Buffer *out, const KubeRefusal *refusal, KubeFault fault,
                                const char *message) {
    if (fault == KUBE_SCHEMA_MISMATCH) {
        size_t length = strcspn(message, "[\"");
        const char *value = memmem(message, length, ", got ", strlen(", got "));
        buffer_append(out, message, value ? (size_t)(value - message) : length);
    } else if (fault == KUBE_ADMISSION_DENIED && text_starts_with(message, "admission webhook") &&
               text_contains(message, denial)) {
        buffer_append(out, message, (size_t)(strstr(message, denial) - message) + strlen(denial));
    } else {
        buffer_format(out, "the server answered %d %s", refusal->status,
                      NODE_TEXT(refusal->body, "reason"));
    }
    const Node *causes = fault == KUBE_ADMISSION_DENIED ? nullptr : causes_of(refusal->body);
    NODE_EACH (cause, causes)
        if (*NODE_TEXT(cause, "field"))
            buffer_format(out, "; %s: %s", NODE_TEXT(cause, "field"),
                          fault == KUBE_IMMUTABLE ? "field is immutable"
                                                  : NODE_TEXT(cause, "reason"));
    buffer_append_text(out, " (details withheld: they may quote a secret)");
}

KubeFault kube_fault_read(const KubeRefusal *refusal, Error **out_error) {
    const char *message = NODE_TEXT(refusal->body, "message");
    KubeFault fault = classify(refusal, message);
    AUTO_BUFFER Buffer text = {};
    if (fault == KUBE_UNAUTHORIZED)
        buffer_append_text(&text, "the cluster refused the credentials (401 Unauthorized)");
    else if (fault == KUBE_KIND_NOT_SERVED && !*message)
        buffer_append_text(&text, "the server could not find the requested resource");
    else if (!*message)
        buffer_format(&text, "the server answered with HTTP status %d", refusal->status);
    else if (refusal->sensitive && !quotes_no_value(fault, message))
        describe_discreetly(&text, refusal, fault, message);
    else
        buffer_append_text(&text, message);
    *out_error = error_new(error_kind_of(fault), "%s", buffer_text(&text));
    return fault;
}
