#include "agent/daemon/drift/watches.h"

#include <stdlib.h>

#include "agent/system/timer.h"
#include "transform/base/text.h"

static const char managed_selector[] = "syncd/managed=true";
/* Permissions may come with the sync in hand, or never. */
static const uint64_t first_forbidden_wait = 1 * SECONDS;
static const uint64_t longest_forbidden_wait = 5 * MINUTES;

typedef struct Group Group;

/* A watch that may or may not be running. */
typedef struct {
    Group *group;
    char *namespace; /* nullptr for the one across the cluster. */
    char *stand_in;  /* Whom to impersonate once the agent is refused. */
    bool impersonating;
    bool wanted;
    bool started;
    bool listing;
    KubeWatch *watch;
    unsigned refusals;
    Timer retry;
} Feed;

/* The watches of one kind. */
struct Group {
    Watches *watches;
    const KubeKind *kind;
    bool selects; /* By our label. */
    bool wants_unlabelled;
    bool is_confined; /* The watch across the cluster was forbidden. */
    Feed whole;
    Map by_namespace; /* Of Feed: one for each namespace that needs the kind. */
};

struct Watches {
    KubeClient *client;
    bool follow;
    const WatchesHandlers *handlers;
    void *context;
    Vector groups;
    Group crds; /* Its objects go to the `crd` handler alone. */
    Arena crd_arena;
    Map crd_names;
    Arena former_crd_arena;
    Map former_crd_names;
    bool has_new_crd;
};

static void start_feed(void *context);

static void stop_feed(Feed *feed) {
    kube_watch_stop(TAKE(feed->watch));
    timer_stop(&feed->retry);
    feed->started = feed->listing = false;
}

static const char *scope_of(const Feed *feed) {
    return text_is_empty(feed->namespace) ? nullptr : feed->namespace;
}

static bool is_for_crds(const Feed *feed) {
    return feed->group == &feed->group->watches->crds;
}

static void on_list_begun(void *context) {
    Feed *feed = context;
    const Watches *watches = feed->group->watches;
    feed->listing = true;
    if (!is_for_crds(feed))
        watches->handlers->list_begun(watches->context, feed->group->kind, scope_of(feed));
}

static void on_object(void *context, KubeEvent event, Node *object) {
    const Feed *feed = context;
    const Watches *watches = feed->group->watches;
    if (!is_for_crds(feed))
        watches->handlers->object(watches->context, feed->group->kind, event, object);
    else if (map_get(&watches->crd_names, NODE_TEXT(object, "metadata", "name")))
        watches->handlers->crd(watches->context, object);
}

static void on_list_complete(void *context) {
    Feed *feed = context;
    const Watches *watches = feed->group->watches;
    feed->listing = false;
    if (!watches->follow || !(feed->group->kind->verbs & KUBE_VERB_WATCH))
        kube_watch_stop(TAKE(feed->watch));
    if (!is_for_crds(feed))
        watches->handlers->list_complete(watches->context, feed->group->kind, scope_of(feed));
}

static void start_group(Group *group) {
    if (!group->is_confined) {
        if (!group->whole.started)
            start_feed(&group->whole);
        return;
    }
    MAP_EACH (slot, &group->by_namespace)
        if (!((Feed *)slot->value)->started)
            start_feed(slot->value);
}

/* Returns whether there is another way to try. */
static bool fall_back(Feed *feed) {
    Group *group = feed->group;
    if (feed == &group->whole && !is_for_crds(feed)) {
        stop_feed(feed);
        group->is_confined = true;
        start_group(group);
        return true;
    }
    feed->impersonating = feed->stand_in && !feed->impersonating;
    if (feed->impersonating)
        start_feed(feed);
    return feed->impersonating;
}

static void on_failed(void *context, KubeFault fault, const Error *error) {
    Feed *feed = context;
    /* Rights to a kind seldom come with rights to its CRD, and an idle agent asks nothing. */
    if (is_for_crds(feed) && fault == KUBE_FORBIDDEN) {
        kube_watch_stop(TAKE(feed->watch));
        return;
    }
    const Watches *watches = feed->group->watches;
    if (fault == KUBE_FORBIDDEN && fall_back(feed))
        return;
    feed->listing = false;
    if (!watches->follow || fault == KUBE_FORBIDDEN)
        kube_watch_stop(TAKE(feed->watch));
    if (watches->follow && fault == KUBE_FORBIDDEN)
        timer_start(&feed->retry,
                    backoff_delay(feed->refusals++, first_forbidden_wait, longest_forbidden_wait),
                    start_feed, feed);
    if (!is_for_crds(feed))
        watches->handlers->failed(watches->context, feed->group->kind, scope_of(feed), fault,
                                  error);
}

static void start_feed(void *context) {
    static const KubeWatchHandlers handlers = {on_list_begun, on_object, on_list_complete,
                                               on_failed};
    Feed *feed = context;
    const Group *group = feed->group;
    stop_feed(feed);
    KubeQuery query = {
        .kind = group->kind,
        .namespace = scope_of(feed),
        .label_selector = group->selects ? managed_selector : nullptr,
        .impersonate = feed->impersonating ? feed->stand_in : nullptr,
    };
    feed->watch = kube_watch_start(group->watches->client, &query, &handlers, feed);
    feed->started = feed->listing = true;
}

static Group *find_group(const Watches *watches, const KubeKind *kind) {
    VECTOR_EACH (Group, group, &watches->groups)
        if (group->kind == kind)
            return group;
    return nullptr;
}

void watches_begin(Watches *watches) {
    VECTOR_EACH (Group, group, &watches->groups) {
        group->wants_unlabelled = false;
        MAP_EACH (slot, &group->by_namespace)
            ((Feed *)slot->value)->wanted = false;
    }
    arena_free(&watches->former_crd_arena);
    watches->former_crd_arena = watches->crd_arena;
    watches->former_crd_names = watches->crd_names;
    watches->crd_arena = (Arena){};
    watches->crd_names = (Map){};
    watches->has_new_crd = false;
}

void watches_want(Watches *watches, const WatchNeed *need) {
    Group *group = find_group(watches, need->kind);
    if (!group) {
        group = NEW(Group);
        *group = (Group){watches, need->kind, .whole.group = group};
        vector_push(nullptr, &watches->groups, group);
    }
    group->wants_unlabelled |= !need->labelled;
    Feed *feed = map_get(&group->by_namespace, need->namespace);
    if (!feed) {
        feed = NEW(Feed);
        *feed = (Feed){group, .namespace = must_strdup(need->namespace)};
        map_put(nullptr, &group->by_namespace, feed->namespace, feed);
    }
    if (need->impersonate && (!feed->wanted || !feed->stand_in))
        text_replace(&feed->stand_in, need->impersonate);
    feed->wanted = true;
}

void watches_want_crd(Watches *watches, const KubeKind *crd_kind, const char *name) {
    if (map_get(&watches->crd_names, name))
        return;
    const char *copy = arena_strdup(&watches->crd_arena, name);
    map_put(&watches->crd_arena, &watches->crd_names, copy, copy);
    watches->has_new_crd |= !map_get(&watches->former_crd_names, name);
    watches->crds.kind = crd_kind;
}

static void drop_unwanted_feeds(Group *group) {
    AUTO_VECTOR Vector unwanted = {};
    MAP_EACH (slot, &group->by_namespace)
        if (!((Feed *)slot->value)->wanted)
            vector_push(nullptr, &unwanted, slot->value);
    VECTOR_EACH (Feed, feed, &unwanted) {
        map_remove(&group->by_namespace, feed->namespace);
        stop_feed(feed);
        free(feed->namespace);
        free(feed->stand_in);
        free(feed);
    }
}

static void stop_group(Group *group) {
    stop_feed(&group->whole);
    MAP_EACH (slot, &group->by_namespace)
        stop_feed(slot->value);
}

void watches_end(Watches *watches) {
    for (size_t i = watches->groups.count; i-- > 0;) {
        Group *group = watches->groups.items[i];
        drop_unwanted_feeds(group);
        if (group->by_namespace.count == 0 || group->selects == group->wants_unlabelled)
            stop_group(group);
        group->selects = !group->wants_unlabelled;
        if (group->by_namespace.count > 0) {
            start_group(group);
            continue;
        }
        vector_remove(&watches->groups, group);
        map_clear(&group->by_namespace);
        free(group);
    }
    /* The running watch has passed over a CRD that is new to the list. */
    if (watches->has_new_crd)
        start_feed(&watches->crds.whole);
    else if (watches->crd_names.count == 0)
        stop_feed(&watches->crds.whole);
}

bool watches_will_list(const Watches *watches, const WatchNeed *need) {
    const Group *group = find_group(watches, need->kind);
    if (!group || (group->selects && !need->labelled))
        return false;
    const Feed *feed =
        group->is_confined ? map_get(&group->by_namespace, need->namespace) : &group->whole;
    return feed && feed->listing;
}

Watches *watches_new(KubeClient *client, bool follow, const WatchesHandlers *handlers,
                     void *context) {
    Watches *watches = NEW(Watches);
    *watches = (Watches){client, follow, handlers, context,
                         .crds = {watches, .whole.group = &watches->crds}};
    return watches;
}

void watches_free(Watches *watches) {
    if (!watches)
        return;
    watches_begin(watches);
    watches_end(watches);
    arena_free(&watches->former_crd_arena);
    vector_clear(&watches->groups);
    free(watches);
}
