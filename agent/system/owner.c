#include "agent/system/owner.h"

#include <grp.h>
#include <linux/capability.h>
#include <linux/securebits.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* As an ambient capability, so that workers have it too. */
static bool keep_only_reading(void) {
    const uint32_t reading = CAP_TO_MASK(CAP_DAC_READ_SEARCH);
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {{reading, reading, reading}};
    return syscall(SYS_capset, &header, sets) == 0 &&
           prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, CAP_DAC_READ_SEARCH, 0, 0) == 0;
}

Error *become_owner_of(const char *folder) {
    struct stat status;
    /* A root that lacks the capability is in a container, and stays as it is. */
    if (geteuid() != 0 || stat(folder, &status) < 0 || status.st_uid == 0 ||
        prctl(PR_CAPBSET_READ, CAP_DAC_READ_SEARCH, 0, 0, 0) != 1)
        return nullptr;
    int parent_death_signal = 0;
    prctl(PR_GET_PDEATHSIG, &parent_death_signal);
    if (prctl(PR_SET_SECUREBITS, SECBIT_NO_SETUID_FIXUP) < 0 || setgroups(0, nullptr) < 0 ||
        setgid(status.st_gid) < 0 || setuid(status.st_uid) < 0 || !keep_only_reading())
        return error_from_errno("cannot become the owner of %s", folder);
    prctl(PR_SET_PDEATHSIG, parent_death_signal); /* A change of user clears it. */
    return nullptr;
}
