/* link.h: the checks and defaults that need the whole configuration. */
#pragma once

#include "agent/config/config.h"

/* `root` is the document that `config` was read from; errors point into it. */
[[nodiscard]] Error *config_link(Config *config, const Node *root);
