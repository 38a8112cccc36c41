/* lookout.h: the ConfigMaps and Secrets that settings name, read from a cluster and kept current.
 * Lookouts that want the same object as the same user share one watch. Unlike
 * agent/kube/follow.h, it can be asked to read now, and it gets by on the right to `get`. */
#pragma once

#include "agent/config/app.h"
#include "agent/kube/client.h"

typedef struct Lookout Lookout;
/* An object has been read for the first time, or again on request, or it has changed. */
typedef void LookoutCallback(void *context);

/* The client must outlive it. `impersonate` may be nullptr. */
Lookout *lookout_new(KubeClient *client, const char *impersonate, LookoutCallback *callback,
                     void *context);
/* Frees *lookout, which may be nullptr, and sets it to nullptr. */
void lookout_free(Lookout **lookout);

/* Finds the decoded values of an object, and follows it from now on. A Secret's are marked.
 * They are borrowed until the loop's next turn, and nullptr if the object is optional and absent.
 * A reference with no namespace is looked for in each of `namespaces`, which ends with nullptr.
 * While lookout_is_reading(), the outcome means nothing: ask again after the callback. */
[[nodiscard]] Error *lookout_get(Lookout *lookout, const char *kind,
                                 const ObjectReference *reference, const char *const *namespaces,
                                 const Node **out_values);
bool lookout_is_reading(const Lookout *lookout);
/* Reads everything again, for a caller that cannot wait for a watch. Accepts nullptr. */
void lookout_refresh(Lookout *lookout);

/* Objects have just been made through this client: looks again for all that were absent. */
void lookouts_seek_absent(const KubeClient *client);
/* Whether any lookout's callback is still to come. */
bool lookouts_are_busy(void);
