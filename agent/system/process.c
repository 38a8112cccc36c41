#include "agent/system/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STANDARD_COUNT = 3,
    MAX_PASSED = STANDARD_COUNT + CHILD_MAX_DESCRIPTORS,
    EXEC_FAILED = 127,
};

static const char default_path[] = "/usr/local/bin:/usr/bin:/bin";

/* All that the child needs between vfork() and exec, where it may not allocate. */
typedef struct {
    const ChildOptions *options;
    const char *path;
    int descriptors[MAX_PASSED];
    int count;
    pid_t parent;
    volatile int failure; /* An errno, which the child writes into the memory that we share. */
} Launch;

static pid_t *abandoned;
static size_t abandoned_count;

static void reap_abandoned(void) {
    for (size_t i = abandoned_count; i-- > 0;)
        if (waitpid(abandoned[i], nullptr, WNOHANG) != 0)
            abandoned[i] = abandoned[--abandoned_count];
}

void process_abandon(pid_t pid) {
    kill(-pid, SIGKILL);
    abandoned = must_realloc(abandoned, (abandoned_count + 1) * sizeof *abandoned);
    abandoned[abandoned_count++] = pid;
    reap_abandoned();
}

int process_wait(pid_t pid) {
    /* While it is unreaped, no other process can take its number. */
    siginfo_t facts;
    while (waitid(P_PID, (id_t)pid, &facts, WEXITED | WNOWAIT) < 0 && errno == EINTR)
        continue;
    kill(-pid, SIGKILL);
    int status = 0;
    waitpid(pid, &status, 0);
    return status;
}

char *process_find_program(const char *name) {
    if (strchr(name, '/'))
        return must_strdup(name);
    const char *path = getenv("PATH");
    AUTO_FREE char *folders = must_strdup(path ? path : default_path);
    char *rest = nullptr;
    for (char *folder = strtok_r(folders, ":", &rest); folder;
         folder = strtok_r(nullptr, ":", &rest)) {
        AUTO_FREE char *candidate = must_format("%s/%s", folder, name);
        if (folder[0] == '/' && access(candidate, X_OK) == 0)
            return TAKE(candidate);
    }
    return nullptr;
}

const char *process_find_syncd(Arena *arena) {
    AUTO_FREE char *self = realpath("/proc/self/exe", nullptr);
    if (!self)
        return "syncd";
    *strrchr(self, '/') = '\0';
    static const char *const places[] = {"syncd", "../sbin/syncd"};
    for (size_t i = 0; i < ARRAY_LENGTH(places); i++) {
        const char *path = arena_format(arena, "%s/%s", self, places[i]);
        if (access(path, X_OK) == 0)
            return path;
    }
    return "syncd";
}

static bool arrange_descriptors(Launch *launch) {
    /* First out of the way, as one of them may sit where another must go. */
    for (int i = 0; i < launch->count; i++)
        launch->descriptors[i] = fcntl(launch->descriptors[i], F_DUPFD_CLOEXEC, MAX_PASSED);
    for (int i = 0; i < launch->count; i++)
        if (dup2(launch->descriptors[i], i) < 0)
            return false;
    closefrom(launch->count);
    return true;
}

static void reset_signals(void) {
    const struct sigaction standard = {.sa_handler = SIG_DFL};
    for (int number = 1; number <= SIGSYS; number++)
        sigaction(number, &standard, nullptr);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
}

/* Not instrumented: the sanitizer's marks would stay behind on the parent's stack. */
__attribute__((noinline, no_sanitize_address)) static pid_t fork_and_exec(Launch *launch) {
    /* posix_spawn() cannot tie a child's life to its parent's. */
    // NOLINTBEGIN(clang-analyzer-*fork, bugprone-unsafe-functions)
    pid_t pid = vfork();
    if (pid != 0)
        return pid;
    const ChildOptions *options = launch->options;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() == launch->parent && setpgid(0, 0) == 0 && arrange_descriptors(launch) &&
        (!options->folder || chdir(options->folder) == 0)) {
        reset_signals();
        execve(launch->path, (char *const *)options->argv,
               options->environment ? (char *const *)options->environment : environ);
    }
    launch->failure = errno;
    _exit(EXEC_FAILED);
    // NOLINTEND(clang-analyzer-*fork, bugprone-unsafe-functions)
}

Error *process_spawn(const ChildOptions *options, const int standard[3], pid_t *out_pid) {
    reap_abandoned();
    const char *name = options->program ? options->program : options->argv[0];
    AUTO_FREE char *path = process_find_program(name);
    if (!path)
        return error_new(ERROR_SYSTEM, "the program %s is not installed (it is not in PATH)", name);

    Launch launch = {.options = options, .path = path, .parent = getpid()};
    for (int i = 0; i < STANDARD_COUNT; i++)
        launch.descriptors[launch.count++] = standard[i];
    for (size_t i = 0; i < options->descriptor_count && launch.count < MAX_PASSED; i++)
        launch.descriptors[launch.count++] = options->descriptors[i];

    /* No handler of ours may run in the child while it shares our memory. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    pid_t pid = fork_and_exec(&launch);
    int failure = pid < 0 ? errno : launch.failure;
    sigprocmask(SIG_SETMASK, &before, nullptr);

    if (failure == 0) {
        *out_pid = pid;
        return nullptr;
    }
    if (pid > 0)
        waitpid(pid, nullptr, 0);
    return error_new(ERROR_SYSTEM, "cannot run %s: %s", name, strerror(failure));
}
