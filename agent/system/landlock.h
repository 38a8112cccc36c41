/* landlock.h: confining this process, and the programs that it starts, to a few paths. */
#pragma once

#include "transform/base/error.h"
#include "transform/base/vector.h"

/* Each vector holds paths of files or folders. Those that do not exist are passed over. */
typedef struct {
    Vector readable;
    Vector runnable; /* Readable too. */
    Vector writable; /* Readable too. */
    bool network;    /* TCP stays open. Kernels before 6.7 cannot close it. */
} Confinement;

/* Whether the kernel has Landlock. */
bool landlock_is_available(void);
/* Cannot be undone. It does nothing on a kernel without Landlock. */
[[nodiscard]] Error *landlock_confine(const Confinement *confinement);
