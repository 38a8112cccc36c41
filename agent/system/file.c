#include "agent/system/file.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    READ_SIZE = 64 * 1024,
    OPEN_FOLDERS = 16,
};

Error *descriptor_read(int descriptor, size_t limit, Buffer *out) {
    size_t start = out->length;
    for (;;) {
        ssize_t count = read(descriptor, buffer_reserve(out, READ_SIZE), READ_SIZE);
        if (count == 0)
            return nullptr;
        if (count < 0 && errno == EINTR)
            continue;
        if (count < 0)
            return error_from_errno("cannot read");
        buffer_set_length(out, out->length + (size_t)count);
        if (out->length - start > limit)
            return error_new(ERROR_INVALID, "larger than the limit of %zu bytes", limit);
    }
}

Error *descriptor_write(int descriptor, const void *bytes, size_t length) {
    for (size_t done = 0; done < length;) {
        ssize_t count = write(descriptor, (const char *)bytes + done, length - done);
        if (count < 0 && errno != EINTR)
            return error_from_errno("cannot write");
        if (count > 0)
            done += (size_t)count;
    }
    return nullptr;
}

Error *file_read(const char *path, size_t limit, Buffer *out) {
    AUTO_CLOSE int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return error_from_errno("cannot open %s", path);
    return error_wrap(descriptor_read(file, limit, out), "%s", path);
}

static Error *write_durably(const char *path, const void *bytes, size_t length, mode_t mode) {
    AUTO_CLOSE int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, mode);
    if (file < 0)
        return error_from_errno("cannot create %s", path);
    TRY(error_wrap(descriptor_write(file, bytes, length), "%s", path));
    return fsync(file) < 0 ? error_from_errno("cannot flush %s", path) : nullptr;
}

Error *file_replace(const char *path, const void *bytes, size_t length, mode_t mode) {
    AUTO_FREE char *draft = must_format("%s.new", path);
    Error *error = write_durably(draft, bytes, length, mode);
    if (!error && rename(draft, path) < 0)
        error = error_from_errno("cannot replace %s", path);
    if (error) {
        unlink(draft);
        return error;
    }
    AUTO_CLOSE int folder = open(dirname(draft), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0 || fsync(folder) < 0)
        return error_from_errno("cannot flush the folder of %s", path);
    return nullptr;
}

Error *folder_make(const char *path, mode_t mode) {
    if (mkdir(path, mode) == 0 || errno == EEXIST)
        return nullptr;
    if (errno == ENOENT && *path) {
        AUTO_FREE char *copy = must_strdup(path);
        TRY(folder_make(dirname(copy), mode));
        if (mkdir(path, mode) == 0 || errno == EEXIST)
            return nullptr;
    }
    return error_from_errno("cannot make the folder %s", path);
}

static int remove_entry(const char *path, [[maybe_unused]] const struct stat *facts,
                        [[maybe_unused]] int type, [[maybe_unused]] struct FTW *place) {
    return remove(path);
}

Error *folder_remove(const char *path) {
    if (nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) < 0 && errno != ENOENT)
        return error_from_errno("cannot remove %s", path);
    return nullptr;
}
