/* credentials.h: a kubeconfig that follows its files, and runs its credential plugin. */
#pragma once

#include "agent/kube/kubeconfig.h"

typedef struct Credentials Credentials;

/* Copies `source`. `on_ready` is called each time the plugin has ended, well or not. */
Credentials *credentials_new(const KubeconfigSource *source, void (*on_ready)(void *context),
                             void *context);
void credentials_free(Credentials *credentials);
void credentials_set_source(Credentials *credentials, const KubeconfigSource *source);

/* The files' content, without running the plugin. `*out` is borrowed until the next call. */
[[nodiscard]] Error *credentials_config(Credentials *credentials, const Kubeconfig **out);
/* The same, with what the plugin gave. `*out` is nullptr while the plugin is running. */
[[nodiscard]] Error *credentials_get(Credentials *credentials, const Kubeconfig **out);

/* A number that changes whenever the credentials may have. */
unsigned credentials_edition(const Credentials *credentials);
/* The server refused this edition: unless there is a newer one, get them afresh. */
void credentials_refused(Credentials *credentials, unsigned edition);
