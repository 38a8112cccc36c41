/* lock.h: one syncd for each state folder. The kernel drops the lock with its process,
 * so a lock file left by a crash means nothing. */
#pragma once

#include "transform/base/error.h"

/* The lock lasts until the descriptor is closed. ERROR_INVALID if another process has it. */
[[nodiscard]] Error *state_lock_take(const char *state_dir, int *out_descriptor);
/* Looks without taking, so it never makes a starting syncd fail. */
bool state_lock_is_held(const char *state_dir);
