/* drift.h: notices, by watches, where the cluster has left the ledger, and repairs it. */
#pragma once

#include "agent/daemon/claim.h"
#include "agent/daemon/cluster.h"

/* Brings the cluster's watches into line with its claims. */
void drift_update_watches(Cluster *cluster);
/* News of a claim's object from another watch; nullptr if it is gone. */
void drift_note_object(Claim *claim, const Node *object);
/* Starts the repairs of the app's doubted claims, if it may. */
void drift_advance(App *app);
/* Whether repairs are due, or the first look at some claim is still to come. */
bool drift_is_busy(const App *app);
void drift_stop(App *app);
/* A CRD has changed, which can hide or reveal leaves of its resources with no event. */
void drift_doubt_resources_of(Cluster *cluster, const char *crd_name);
/* An autoscaler has gone, so git's replicas may count again. */
void drift_doubt_autoscaled(Cluster *cluster, const char *namespace);
