/* app_inputs.h: what an app's render takes from the cluster. */
#pragma once

#include "agent/daemon/expand/lookout.h"
#include "agent/worker/render.h"

bool app_has_inputs(const AppConfig *app);
/* Sets the request's `variables` and `age_keys`, from the objects that its app names.
 * The outcome means nothing while lookout_is_reading(). */
[[nodiscard]] Error *app_inputs_fill(Lookout *lookout, Arena *arena, RenderRequest *request);
