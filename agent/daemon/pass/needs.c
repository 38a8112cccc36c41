#include "agent/daemon/pass/needs.h"

#include <ctype.h>
#include <string.h>

#include "agent/plan/marks.h"
#include "transform/base/text.h"

static bool continues_name(char character) {
    return isalnum((uint8_t)character) || character == '-';
}

static bool mentions(const char *text, const char *name) {
    size_t length = strlen(name);
    for (const char *at = text; length > 0 && (at = strstr(at, name)); at++)
        if ((at == text || !continues_name(at[-1])) && !continues_name(at[length]))
            return true;
    return false;
}

static bool is_policy_for(const ObjectId *policy, const char *message) {
    const char *kind = policy->kind;
    if (object_is_admission(policy))
        return text_contains(message,
                             text_contains(kind, "Webhook") ? "webhook" : "AdmissionPolicy");
    if (text_equal(kind, "LimitRange"))
        return text_contains(message, " per ");
    if (TEXT_IS_ONE_OF(kind, "ConfigMap", "Secret"))
        return false;
    return object_stage(policy) == 1 && mentions(message, policy->name);
}

bool refusal_needs(const Target *target, KubeFault fault, const char *message,
                   const Target *provider) {
    const ObjectId *id = &provider->id;
    if (provider == target->crd)
        return true;
    if (object_is_namespace(id))
        return text_equal(id->name, target->id.namespace) &&
               (fault == KUBE_NAMESPACE_MISSING || text_contains(message, "PodSecurity"));
    if (fault == KUBE_INVALID)
        return object_is(id, "", "Service") && text_contains(message, "already allocated");
    bool is_near = !*id->namespace || text_equal(id->namespace, target->id.namespace);
    bool is_by_policy =
        fault == KUBE_FORBIDDEN || fault == KUBE_ADMISSION_DENIED || fault == KUBE_NOT_FOUND;
    return is_near && is_by_policy && is_policy_for(id, message);
}

bool target_may_add_kinds(const Target *target) {
    const ObjectId *id = &target->id;
    return object_rolls_out(id) || object_is(id, "batch", "Job") ||
           object_is(id, "apiregistration.k8s.io", "APIService") ||
           (target->kind && !group_is_builtin(id->group));
}
