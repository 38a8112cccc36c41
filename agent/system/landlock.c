#include "agent/system/landlock.h"

#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The kernel's interface is newer than the headers that we build with. */
#define ACCESS_REFER (1ULL << 13)    /* Version 2 */
#define ACCESS_TRUNCATE (1ULL << 14) /* Version 3 */
#define ACCESS_TCP 3ULL              /* Version 4: bind and connect */
#define SCOPE_ALL 3ULL               /* Version 6: abstract sockets and signals */

typedef struct {
    uint64_t files;
    uint64_t network;
    uint64_t scoped;
} RulesetAttributes;

#define ACCESS_READ (LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR)
#define ACCESS_OF_FILES                                                                            \
    (LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_WRITE_FILE |   \
     ACCESS_TRUNCATE)

static long kernel_version(void) {
    return syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION);
}

bool landlock_is_available(void) {
    return kernel_version() >= 1;
}

static Error *allow(int ruleset, const Vector *paths, uint64_t access) {
    VECTOR_EACH (const char, path, paths) {
        AUTO_CLOSE int descriptor = open(path, O_PATH | O_CLOEXEC);
        struct stat status;
        if (descriptor < 0 || fstat(descriptor, &status) != 0)
            continue;
        struct landlock_path_beneath_attr rule = {
            .allowed_access = S_ISDIR(status.st_mode) ? access : access & ACCESS_OF_FILES,
            .parent_fd = descriptor,
        };
        if (syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) != 0)
            return error_from_errno("cannot let the sandbox reach %s", path);
    }
    return nullptr;
}

Error *landlock_confine(const Confinement *confinement) {
    long version = kernel_version();
    if (version < 1)
        return nullptr;
    RulesetAttributes handled = {
        .files = (ACCESS_REFER - 1) | (version >= 2 ? ACCESS_REFER : 0) |
                 (version >= 3 ? ACCESS_TRUNCATE : 0),
        .network = version >= 4 && !confinement->network ? ACCESS_TCP : 0,
        .scoped = version >= 6 ? SCOPE_ALL : 0,
    };
    AUTO_CLOSE int ruleset = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    if (ruleset < 0)
        return error_from_errno("cannot make a sandbox");
    TRY(allow(ruleset, &confinement->readable, ACCESS_READ));
    TRY(allow(ruleset, &confinement->runnable, ACCESS_READ | LANDLOCK_ACCESS_FS_EXECUTE));
    TRY(allow(ruleset, &confinement->writable, handled.files & ~LANDLOCK_ACCESS_FS_EXECUTE));
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        syscall(SYS_landlock_restrict_self, ruleset, 0) != 0)
        return error_from_errno("cannot enter the sandbox");
    return nullptr;
}
