#include "agent/kube/follow.h"

#include <stdlib.h>
#include <string.h>

#include "agent/kube/topic.h"
#include "transform/base/text.h"
#include "transform/tree/json.h"

struct Follower {
    KubeClient *client;
    KubeDiscovery *discovery;
    Vector topics;
    /* The search for the kinds of topics that have none yet. */
    KubeRefresh *refresh;
    Timer next_search;
    unsigned searches;
};

struct Follow {
    Follower *follower;
    Listener listener;
};

static void search(void *context);

static void on_refreshed(void *context, Error *refresh_error) {
    Follower *follower = context;
    follower->refresh = nullptr;
    bool lacking = false;
    VECTOR_EACH (Topic, topic, &follower->topics) {
        if (topic->kind)
            continue;
        const KubeKind *kind =
            kube_discovery_find(follower->discovery, topic->api_version, topic->kind_name);
        if (kind && !refresh_error) {
            topic_set_kind(topic, kind);
            continue;
        }
        AUTO_ERROR Error *unserved = error_new(ERROR_NOT_FOUND, "the cluster does not serve %s %s",
                                               topic->api_version, topic->kind_name);
        topic_fail(topic, refresh_error ? refresh_error : unserved);
        lacking = true;
    }
    error_free(refresh_error);
    follower->searches = lacking ? follower->searches + 1 : 0;
    if (lacking)
        timer_start(&follower->next_search,
                    backoff_delay(follower->searches, 50 * MILLISECONDS, 5 * SECONDS), search,
                    follower);
}

static void search(void *context) {
    Follower *follower = context;
    timer_stop(&follower->next_search);
    if (!follower->refresh)
        follower->refresh = kube_discovery_refresh(follower->discovery, on_refreshed, follower);
}

static Topic *topic_for(Follower *follower, const FollowTarget *target) {
    VECTOR_EACH (Topic, topic, &follower->topics)
        if (text_equal(topic->kind_name, target->kind) &&
            text_equal(topic->api_version, target->api_version) &&
            text_equal(topic->impersonate, target->impersonate))
            return topic;
    Topic *topic = NEW(Topic);
    *topic = (Topic){
        .client = follower->client,
        .api_version = must_strdup(target->api_version),
        .kind_name = must_strdup(target->kind),
        .impersonate = must_strdup(target->impersonate),
        .kind = kube_discovery_find(follower->discovery, target->api_version, target->kind),
    };
    vector_push(nullptr, &follower->topics, topic);
    return topic;
}

Follow *follow_start(Follower *follower, const FollowTarget *target,
                     void (*on_change)(void *context), void *context) {
    Follow *follow = NEW(Follow);
    follow->follower = follower;
    follow->listener = (Listener){.on_change = on_change, .context = context};
    Topic *topic = topic_for(follower, target);
    topic_add_listener(topic, target->namespace, target->name, &follow->listener);
    if (!topic->kind)
        search(follower);
    return follow;
}

void follow_stop(Follow *follow) {
    if (!follow)
        return;
    Topic *topic = follow->listener.subject->topic;
    topic_remove_listener(&follow->listener);
    if (topic->subjects.count == 0) {
        vector_remove(&follow->follower->topics, topic);
        topic_free(topic);
    }
    free(follow);
}

bool follow_is_known(const Follow *follow) {
    return follow->listener.subject->known && follow_kind(follow);
}

const Error *follow_error(const Follow *follow) {
    return follow->listener.subject->error;
}

const KubeKind *follow_kind(const Follow *follow) {
    return follow->listener.subject->topic->kind;
}

Node *follow_object(const Follow *follow, Arena *arena) {
    const char *json = follow->listener.subject->json;
    Node *object = nullptr;
    if (json)
        error_free(json_parse(arena, json, strlen(json), &object)); /* We wrote it. */
    return object;
}

bool follow_same_object(const Follow *left, const Follow *right) {
    const Subject *one = left->listener.subject;
    const Subject *other = right->listener.subject;
    return one == other || (one->uid && text_equal(one->uid, other->uid));
}

Follower *follower_new(KubeClient *client, KubeDiscovery *discovery) {
    Follower *follower = NEW(Follower);
    follower->client = client;
    follower->discovery = discovery;
    return follower;
}

void follower_restart(Follower *follower) {
    VECTOR_EACH (Topic, topic, &follower->topics)
        topic_set_kind(topic, nullptr);
    kube_refresh_cancel(TAKE(follower->refresh));
    follower->searches = 0;
    search(follower);
}

void follower_free(Follower *follower) {
    if (!follower)
        return;
    kube_refresh_cancel(follower->refresh);
    timer_stop(&follower->next_search);
    vector_clear(&follower->topics);
    free(follower);
}
