#include "agent/daemon/pass/health_wait.h"

#include <stdlib.h>

#include "agent/system/timer.h"
#include "transform/base/text.h"

typedef struct {
    const char *label; /* "Deployment/shop/web" */
    HealthState state;
    char *reason;
    bool listed;
} Subject;

/* The subjects of one kind in one namespace, which share a watch. */
typedef struct {
    HealthWait *wait;
    KubeQuery query;
    Map subjects; /* By name. */
    KubeWatch *watch;
    bool answered;
} Group;

struct HealthWait {
    Arena arena;
    Vector subjects;
    Vector groups;
    bool absent_is_current;
    Timer verdict_timer;
    HealthState told_state;
    char *told_reason; /* nullptr before the first verdict. */
    HealthWaitCallback *callback;
    void *context;
};

static Health judge_all(Arena *arena, const HealthWait *wait) {
    const Subject *worst = nullptr;
    size_t unready = 0;
    VECTOR_EACH (const Subject, subject, &wait->subjects) {
        if (subject->state == HEALTH_CURRENT)
            continue;
        unready++;
        if (!worst || (subject->state == HEALTH_FAILED && worst->state != HEALTH_FAILED))
            worst = subject;
    }
    if (!worst)
        return (Health){HEALTH_CURRENT, ""};
    const char *others = unready > 1 ? arena_format(arena, " (and %zu more)", unready - 1) : "";
    return (Health){worst->state == HEALTH_FAILED ? HEALTH_FAILED : HEALTH_IN_PROGRESS,
                    arena_format(arena, "%s: %s%s", worst->label, worst->reason, others)};
}

static void on_verdict_due(void *context) {
    HealthWait *wait = context;
    VECTOR_EACH (const Group, group, &wait->groups)
        if (!group->answered)
            return;
    AUTO_ARENA Arena arena = {};
    Health verdict = judge_all(&arena, wait);
    if (verdict.state == wait->told_state && text_equal(verdict.reason, wait->told_reason))
        return;
    wait->told_state = verdict.state;
    text_replace(&wait->told_reason, verdict.reason);
    wait->callback(wait->context, &verdict);
}

static void set_health(HealthWait *wait, Subject *subject, Health health) {
    subject->state = health.state;
    text_replace(&subject->reason, health.reason);
    timer_start(&wait->verdict_timer, 0, on_verdict_due, wait);
}

static void set_absent(HealthWait *wait, Subject *subject) {
    HealthState state = wait->absent_is_current ? HEALTH_CURRENT : HEALTH_IN_PROGRESS;
    set_health(wait, subject, (Health){state, "it does not exist"});
}

static void on_list_begun(void *context) {
    Group *group = context;
    MAP_EACH (slot, &group->subjects)
        ((Subject *)slot->value)->listed = false;
}

static void on_object(void *context, KubeEvent event, Node *object) {
    Group *group = context;
    Subject *subject = map_get(&group->subjects, NODE_TEXT(object, "metadata", "name"));
    if (!subject)
        return;
    subject->listed = true;
    AUTO_ARENA Arena arena = {};
    if (event == KUBE_DELETED)
        set_absent(group->wait, subject);
    else
        set_health(group->wait, subject, health_of(&arena, object));
}

static void on_list_complete(void *context) {
    Group *group = context;
    group->answered = true;
    MAP_EACH (slot, &group->subjects)
        if (!((Subject *)slot->value)->listed)
            set_absent(group->wait, slot->value);
    timer_start(&group->wait->verdict_timer, 0, on_verdict_due, group->wait);
}

static void on_failed(void *context, [[maybe_unused]] KubeFault fault, const Error *error) {
    Group *group = context;
    group->answered = true;
    AUTO_FREE char *reason = must_format("cannot read it: %s", error->message);
    MAP_EACH (slot, &group->subjects)
        set_health(group->wait, slot->value, (Health){HEALTH_IN_PROGRESS, reason});
}

static void add_subject(HealthWait *wait, Map *groups, const KubeRef *object) {
    Arena *arena = &wait->arena;
    const KubeKind *kind = object->kind;
    const char *namespace = kind->namespaced && object->namespace ? object->namespace : "";
    const char *key = arena_format(arena, "%s/%s/%s", kind->api_version, kind->kind, namespace);
    Group *group = map_get(groups, key);
    if (!group) {
        group = ARENA_NEW(arena, Group);
        group->wait = wait;
        group->query =
            (KubeQuery){.kind = kind,
                        .namespace = *namespace ? namespace : nullptr,
                        .full_objects = health_depends_on_status(kind->group, kind->kind)};
        map_put(arena, groups, key, group);
        vector_push(arena, &wait->groups, group);
    }
    if (map_get(&group->subjects, object->name))
        return;
    Subject *subject = ARENA_NEW(arena, Subject);
    subject->label = arena_format(arena, "%s/%s%s%s", kind->kind, namespace, *namespace ? "/" : "",
                                  object->name);
    map_put(arena, &group->subjects, arena_strdup(arena, object->name), subject);
    vector_push(arena, &wait->subjects, subject);
    group->query.name = group->subjects.count == 1 ? object->name : nullptr;
}

HealthWait *health_wait_start(KubeClient *client, const char *impersonate, const Vector *objects,
                              bool absent_is_current, HealthWaitCallback *callback, void *context) {
    static const KubeWatchHandlers handlers = {on_list_begun, on_object, on_list_complete,
                                               on_failed};
    HealthWait *wait = NEW(HealthWait);
    *wait = (HealthWait){
        .absent_is_current = absent_is_current, .callback = callback, .context = context};
    Map groups = {};
    VECTOR_EACH (const KubeRef, object, objects)
        add_subject(wait, &groups, object);
    VECTOR_EACH (Group, group, &wait->groups) {
        group->query.impersonate = impersonate;
        group->watch = kube_watch_start(client, &group->query, &handlers, group);
    }
    timer_start(&wait->verdict_timer, 0, on_verdict_due, wait);
    return wait;
}

void health_wait_cancel(HealthWait *wait) {
    if (!wait)
        return;
    timer_stop(&wait->verdict_timer);
    VECTOR_EACH (Group, group, &wait->groups)
        kube_watch_stop(group->watch);
    VECTOR_EACH (Subject, subject, &wait->subjects)
        free(subject->reason);
    free(wait->told_reason);
    arena_free(&wait->arena);
    free(wait);
}
