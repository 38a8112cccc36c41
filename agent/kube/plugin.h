/* plugin.h: the exec credential plugin of a kubeconfig. */
#pragma once

#include "agent/kube/kubeconfig.h"
#include "agent/system/child.h"

Child *plugin_start(const KubeconfigExec *exec, ChildCallback *callback, void *context);
/* Puts the token or certificate that it printed into `config`, with strings in the arena. */
[[nodiscard]] Error *plugin_read(Arena *arena, const ChildResult *result, Kubeconfig *config,
                                 uint64_t *out_lifetime);
/* Names the plugin in an error, and adds its install hint. nullptr passes through. */
Error *plugin_explain(Error *error, const KubeconfigExec *exec);
