/* shim.c: faults of the host, for LD_PRELOAD, so that syncd itself needs no test hooks.
 *
 *   SHIM_KILL_AT=N       Dies at the Nth step of committing to the database. A commit has two:
 *                        halfway through its last frame, and once it has been flushed.
 *   SHIM_READ_ONLY=FILE  While FILE exists, every write to the database fails with EROFS.
 *   SHIM_CLOCK=LINK      The wall clock is ahead by the seconds that the link's target spells. */
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

/* In the header of a frame of SQLite's log, this field is zero unless the frame ends a commit. */
enum {
    FRAME_HEADER_SIZE = 24,
    COMMIT_FIELD_OFFSET = 4
};

static bool is_database(int descriptor) {
    char link[64];
    char path[PATH_MAX] = {};
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    return readlink(link, path, sizeof path - 1) > 0 && strstr(path, "/state.db");
}

static void count_step(void) {
    static long steps;
    const char *last = getenv("SHIM_KILL_AT");
    if (last && ++steps == strtol(last, nullptr, 10))
        kill(getpid(), SIGKILL);
}

static bool ends_commit(const char *bytes, size_t length) {
    static const char zero[sizeof(uint32_t)];
    return length == FRAME_HEADER_SIZE &&
           memcmp(bytes + COMMIT_FIELD_OFFSET, zero, sizeof zero) != 0;
}

ssize_t pwrite64(int descriptor, const void *bytes, size_t length, off64_t offset) {
    const char *read_only = getenv("SHIM_READ_ONLY");
    if (read_only && access(read_only, F_OK) == 0 && is_database(descriptor)) {
        errno = EROFS;
        return -1;
    }
    ssize_t (*real)(int, const void *, size_t, off64_t) = dlsym(RTLD_NEXT, "pwrite64");
    ssize_t written = real(descriptor, bytes, length, offset);
    if (ends_commit(bytes, length) && is_database(descriptor))
        count_step();
    return written;
}

static int flush(long call, int descriptor) {
    int result = (int)syscall(call, descriptor);
    if (is_database(descriptor))
        count_step();
    return result;
}

int fsync(int descriptor) {
    return flush(SYS_fsync, descriptor);
}

int fdatasync(int descriptor) {
    return flush(SYS_fdatasync, descriptor);
}

static time_t clock_offset(void) {
    const char *link = getenv("SHIM_CLOCK");
    char text[32] = {};
    int saved_errno = errno;
    time_t offset =
        link && readlink(link, text, sizeof text - 1) > 0 ? strtol(text, nullptr, 10) : 0;
    errno = saved_errno;
    return offset;
}

int clock_gettime(clockid_t clock, struct timespec *now) {
    int result = (int)syscall(SYS_clock_gettime, clock, now);
    if (result == 0 && (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE))
        now->tv_sec += clock_offset();
    return result;
}

int gettimeofday(struct timeval *now, void *zone) {
    int result = (int)syscall(SYS_gettimeofday, now, zone);
    now->tv_sec += clock_offset();
    return result;
}

time_t time(time_t *out) {
    struct timespec now = {};
    clock_gettime(CLOCK_REALTIME, &now);
    if (out)
        *out = now.tv_sec;
    return now.tv_sec;
}
