#include "agent/daemon/survey.h"

#include <stdlib.h>

#include "agent/system/timer.h"
#include "transform/base/text.h"

struct Survey {
    Arena arena;
    KubeClient *client;
    SurveyQuery query;
    SurveyObjectCallback *on_object;
    SurveyCallback *on_end;
    void *context;
    Vector parts;
    size_t outstanding;
    bool complete;
    bool met_forbidden;
    Timer nothing_to_list;
};

/* The list of one kind, in one namespace or in all. */
typedef struct {
    Survey *survey;
    const KubeKind *kind;
    const char *namespace;
    KubeList *list;
} Part;

static void start_part(Survey *survey, const KubeKind *kind, const char *namespace);

static void end(Survey *survey, Error *error) {
    SurveyCallback *on_end = survey->on_end;
    void *context = survey->context;
    bool complete = survey->complete && !error;
    bool met_forbidden = survey->met_forbidden;
    survey_cancel(survey);
    on_end(context, error, complete, met_forbidden);
}

static void on_nothing_to_list(void *context) {
    end(context, nullptr);
}

static void on_listed(void *context, [[maybe_unused]] KubeEvent event, Node *object) {
    const Part *part = context;
    part->survey->on_object(part->survey->context, part->kind, object);
}

static void on_part_ended(void *context, KubeFault fault, const Error *error,
                          [[maybe_unused]] const char *version) {
    Part *part = context;
    Survey *survey = part->survey;
    part->list = nullptr;
    if (fault == KUBE_UNREACHABLE || fault == KUBE_BAD_CONFIG || fault == KUBE_UNAUTHORIZED ||
        fault == KUBE_THROTTLED) {
        end(survey, error_copy(error));
        return;
    }
    /* A kind that has just gone has no objects to miss. */
    if (error && fault != KUBE_KIND_NOT_SERVED)
        survey->complete = false;
    if (fault == KUBE_FORBIDDEN) {
        survey->met_forbidden = true;
        if (part->kind->namespaced && !part->namespace)
            VECTOR_EACH (const char, namespace, &survey->query.fallback_namespaces)
                start_part(survey, part->kind, namespace);
    }
    if (--survey->outstanding == 0)
        end(survey, nullptr);
}

static void start_part(Survey *survey, const KubeKind *kind, const char *namespace) {
    Part *part = ARENA_NEW(&survey->arena, Part);
    *part = (Part){survey, kind, .namespace = namespace};
    KubeQuery query = {
        .kind = kind,
        .namespace = namespace,
        .label_selector = survey->query.label_selector,
        .impersonate = survey->query.impersonate,
    };
    part->list = kube_list(survey->client, &query, on_listed, on_part_ended, part);
    vector_push(&survey->arena, &survey->parts, part);
    survey->outstanding++;
}

static SurveyQuery copy_query(Arena *arena, const SurveyQuery *query) {
    SurveyQuery copy = {
        .label_selector = arena_strdup(arena, query->label_selector),
        .namespace = arena_strdup(arena, query->namespace),
        .impersonate = arena_strdup(arena, query->impersonate),
    };
    VECTOR_EACH (const char, namespace, &query->fallback_namespaces)
        if (*namespace && !vector_contains_text(&copy.fallback_namespaces, namespace))
            vector_push(arena, &copy.fallback_namespaces, arena_strdup(arena, namespace));
    return copy;
}

static bool is_event(const KubeKind *kind) {
    return text_equal(kind->kind, "Event") && TEXT_IS_ONE_OF(kind->group, "", "events.k8s.io");
}

Survey *survey_start(KubeClient *client, const KubeDiscovery *discovery, const SurveyQuery *query,
                     SurveyObjectCallback *on_object, SurveyCallback *on_end, void *context) {
    Survey *survey = NEW(Survey);
    *survey = (Survey){
        .client = client,
        .on_object = on_object,
        .on_end = on_end,
        .context = context,
        .complete = !kube_discovery_is_partial(discovery, nullptr),
    };
    survey->query = copy_query(&survey->arena, query);
    Vector kinds =
        kube_discovery_kinds(discovery, &survey->arena, KUBE_VERB_LIST | KUBE_VERB_DELETE);
    VECTOR_EACH (const KubeKind, kind, &kinds)
        if (!is_event(kind) && (kind->namespaced || !query->namespace))
            start_part(survey, kind, survey->query.namespace);
    if (survey->outstanding == 0)
        timer_start(&survey->nothing_to_list, 0, on_nothing_to_list, survey);
    return survey;
}

void survey_cancel(Survey *survey) {
    if (!survey)
        return;
    VECTOR_EACH (Part, part, &survey->parts)
        kube_list_cancel(part->list);
    timer_stop(&survey->nothing_to_list);
    arena_free(&survey->arena);
    free(survey);
}
