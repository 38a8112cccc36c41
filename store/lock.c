#include "store/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static int open_lock_file(const char *state_dir, int flags) {
    AUTO_FREE char *path = must_format("%s/lock", state_dir);
    return open(path, flags | O_CLOEXEC, 0640);
}

Error *state_lock_take(const char *state_dir, int *out_descriptor) {
    AUTO_CLOSE int file = open_lock_file(state_dir, O_RDWR | O_CREAT);
    if (file < 0)
        return error_from_errno("cannot write in the state folder %s", state_dir);
    struct flock lock = {.l_type = F_WRLCK};
    if (fcntl(file, F_OFD_SETLK, &lock) == 0) {
        *out_descriptor = file;
        file = -1;
        return nullptr;
    }
    if (errno != EAGAIN && errno != EACCES)
        return error_from_errno("cannot lock the state folder %s", state_dir);
    Error *error = error_new(ERROR_INVALID,
                             "another syncd is already running on the state folder %s", state_dir);
    return error_hint(error, "Ask it with `syncctl sync`, or give this one its own stateDir.");
}

bool state_lock_is_held(const char *state_dir) {
    AUTO_CLOSE int file = open_lock_file(state_dir, O_RDONLY);
    struct flock lock = {.l_type = F_RDLCK};
    return file >= 0 && fcntl(file, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}
