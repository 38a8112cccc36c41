/* health_wait.h: follows the health of some objects, by watching them. It has no deadline. */
#pragma once

#include "agent/kube/watch.h"
#include "agent/plan/health.h"

typedef struct HealthWait HealthWait;

/* The verdict on all the objects: current if each is, else failed if one is, else in progress.
 * The reason names the object and why ("Deployment/shop/web: 1 of 3 replicas are ready"), or why
 * it could not be read. It comes once everything has been read, then whenever it changes.
 * The callback may cancel the wait. */
typedef void HealthWaitCallback(void *context, const Health *verdict);

/* Copies `objects` (of KubeRef), which may be empty; the kinds are borrowed. An absent object is
 * in progress, unless `absent_is_current`. */
HealthWait *health_wait_start(KubeClient *client, const char *impersonate, const Vector *objects,
                              bool absent_is_current, HealthWaitCallback *callback, void *context);
/* nullptr is accepted. */
void health_wait_cancel(HealthWait *wait);
