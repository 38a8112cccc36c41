/* folder.c: a folder of the host as a Source. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "transform/base/source.h"
#include "transform/base/text.h"

typedef struct {
    Source source;
    int root;
} Folder;

static int root_of(const Source *source) {
    return ((const Folder *)source)->root;
}

static Error *cannot_read(Source *source, const char *path) {
    int number = errno;
    const char *label = source_label(source, &source->arena, path);
    errno = number;
    return error_from_errno("cannot read %s", label);
}

static Error *inspect(Source *source, const char *path, SourceKind *out_kind, Buffer *out_target) {
    struct stat status;
    if (fstatat(root_of(source), path, &status, AT_SYMLINK_NOFOLLOW) < 0) {
        *out_kind = SOURCE_ABSENT;
        return errno == ENOENT || errno == ENAMETOOLONG ? nullptr : cannot_read(source, path);
    }
    if (!S_ISLNK(status.st_mode)) {
        *out_kind = S_ISDIR(status.st_mode) ? SOURCE_FOLDER : SOURCE_FILE;
        return nullptr;
    }
    char target[PATH_MAX];
    ssize_t length = readlinkat(root_of(source), path, target, sizeof target);
    if (length < 0)
        return cannot_read(source, path);
    buffer_append(out_target, target, (size_t)length);
    *out_kind = SOURCE_LINK;
    return nullptr;
}

static Error *read_file(Source *source, const char *path, Buffer *out) {
    /* Without O_NONBLOCK, opening a pipe would wait for a writer. */
    AUTO_CLOSE int file =
        openat(root_of(source), path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    struct stat status;
    if (file < 0 || fstat(file, &status) < 0)
        return error_from_errno("cannot open the file");
    if (!S_ISREG(status.st_mode))
        return error_new(ERROR_INVALID, "not a regular file");
    TRY(source_check_size((uint64_t)status.st_size));
    for (size_t left = (size_t)status.st_size; left > 0;) {
        ssize_t count = TEMP_FAILURE_RETRY(read(file, buffer_reserve(out, left), left));
        if (count < 0)
            return error_from_errno("cannot read the file");
        buffer_set_length(out, out->length + (size_t)count);
        left = count == 0 ? 0 : left - (size_t)count;
    }
    return nullptr;
}

static int is_child(const struct dirent *entry) {
    return !TEXT_IS_ONE_OF(entry->d_name, ".", "..");
}

static Error *list(Source *source, Arena *arena, const char *path, Vector *out_names) {
    AUTO_FREE struct dirent **entries = nullptr;
    int count = scandirat(root_of(source), *path ? path : ".", &entries, is_child, nullptr);
    if (count < 0)
        return cannot_read(source, path);
    for (int i = 0; i < count; i++) {
        vector_push(arena, out_names, arena_strdup(arena, entries[i]->d_name));
        free(entries[i]);
    }
    return nullptr;
}

static void free_folder(Source *source) {
    close(root_of(source));
    free(source);
}

static const SourceType folder_type = {inspect, read_file, list, free_folder};

Error *source_open_folder(const char *root, Source **out_source) {
    int descriptor = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0)
        return error_from_errno("cannot open the folder %s", root);
    Folder *folder = NEW(Folder);
    *folder = (Folder){.source.type = &folder_type, .root = descriptor};
    *out_source = &folder->source;
    return nullptr;
}

Error *source_open_host(Source **out_source) {
    char working_folder[PATH_MAX];
    if (!getcwd(working_folder, sizeof working_folder))
        return error_from_errno("cannot find the working folder");
    TRY(source_open_folder("/", out_source));
    (*out_source)->home = arena_strdup(&(*out_source)->arena, working_folder + 1);
    return nullptr;
}
