/* survey.h: lists the metadata of every kind, to find objects that no ledger names. */
#pragma once

#include "agent/kube/discovery.h"
#include "agent/kube/watch.h"

typedef struct Survey Survey;

/* Copied. Events, and kinds that cannot be both listed and deleted, are left out. */
typedef struct {
    const char *label_selector; /* nullptr: all. */
    const char *namespace;      /* If set, only namespaced kinds, and only there. */
    Vector
        fallback_namespaces; /* Strings: where to look for a kind that is forbidden as a whole. */
    const char *impersonate;
} SurveyQuery;

/* Borrows `object`, and does not cancel the survey. */
typedef void SurveyObjectCallback(void *context, const KubeKind *kind, Node *object);
/* Owns `error`, which means that the cluster could not be asked. `complete` is false if some kind
 * was forbidden, or its aggregated API was down. The handle is gone by now. */
typedef void SurveyCallback(void *context, Error *error, bool complete, bool met_forbidden);

/* `discovery` must be loaded. */
Survey *survey_start(KubeClient *client, const KubeDiscovery *discovery, const SurveyQuery *query,
                     SurveyObjectCallback *on_object, SurveyCallback *on_end, void *context);
/* nullptr is accepted. */
void survey_cancel(Survey *survey);
