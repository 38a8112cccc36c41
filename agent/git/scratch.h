/* scratch.h: a mirror for one use. */
#pragma once

#include "agent/git/mirror.h"

/* Makes it in the temporary folder. */
[[nodiscard]] Error *scratch_open(Mirror **out_mirror);
/* Closes and removes *mirror, which may be nullptr. */
void scratch_close(Mirror **mirror);
#define AUTO_SCRATCH CLEANUP(scratch_close)
