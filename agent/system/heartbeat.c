#include "agent/system/heartbeat.h"

#include <time.h>
#include <unistd.h>

static int parent = -1;
static time_t last_second;

void heartbeat_enable(int descriptor) {
    parent = descriptor;
}

void heartbeat(void) {
    struct timespec now;
    if (parent < 0 || clock_gettime(CLOCK_MONOTONIC_COARSE, &now) < 0 || now.tv_sec == last_second)
        return;
    last_second = now.tv_sec;
    const char beat = HEARTBEAT_BYTE;
    if (write(parent, &beat, 1) < 0)
        parent = -1;
}
