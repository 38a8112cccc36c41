#include "agent/git/upkeep.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/git/pack.h"
#include "agent/git/refs.h"
#include "agent/system/file.h"
#include "agent/system/heartbeat.h"
#include "transform/base/text.h"

enum {
    LOCK_RETRY_MICROSECONDS = 2000,
    REFS_LIMIT = 16 * 1024 * 1024,
};

Error *mirror_lock(const char *folder, int *out_descriptor) {
    /* Beside the mirror, which may be replaced while the lock is held. */
    AUTO_FREE char *path = must_format("%s.turn", folder);
    AUTO_FREE char *copy = must_strdup(folder);
    TRY(error_as(folder_make(dirname(copy), S_IRWXU), ERROR_SYSTEM));
    AUTO_CLOSE int file = open(path, O_RDONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    while (file < 0 || flock(file, LOCK_EX | LOCK_NB) < 0) {
        if (file < 0 || errno != EWOULDBLOCK)
            return error_as(error_from_errno("cannot lock %s", path), ERROR_SYSTEM);
        heartbeat();
        usleep(LOCK_RETRY_MICROSECONDS);
    }
    *out_descriptor = file;
    file = -1;
    return nullptr;
}

static char *refs_path(const Mirror *mirror) {
    return must_format("%s/packed-refs", mirror->folder);
}

static void read_refs_text(const Mirror *mirror, Buffer *out) {
    AUTO_FREE char *path = refs_path(mirror);
    error_free(file_read(path, REFS_LIMIT, out));
}

Vector mirror_read_refs(Mirror *mirror, Arena *arena) {
    AUTO_BUFFER Buffer text = {};
    read_refs_text(mirror, &text);
    Vector refs = {};
    for (const char *line = buffer_text(&text), *end; (end = strchr(line, '\n')); line = end + 1) {
        const Ref *ref = ref_parse(arena, line, (size_t)(end - line));
        if (ref)
            vector_push(arena, &refs, ref);
    }
    return refs;
}

Error *mirror_write_refs(Mirror *mirror, const Vector *refs) {
    AUTO_BUFFER Buffer before = {};
    AUTO_BUFFER Buffer text = {};
    read_refs_text(mirror, &before);
    VECTOR_EACH (const Ref, ref, refs)
        buffer_format(&text, "%s %s\n", ref->id, ref->name);
    if (text_equal(buffer_text(&before), buffer_text(&text)))
        return nullptr;
    AUTO_FREE char *path = refs_path(mirror);
    return error_as(file_replace(path, text.data, text.length, S_IRUSR | S_IWUSR), ERROR_SYSTEM);
}

Error *mirror_salvage(Mirror *damaged, Mirror *fresh, const Vector *ids) {
    VECTOR_EACH (const char, id, ids) {
        AUTO_PACK_PLAN PackPlan plan = {.from = damaged->repository, .known = fresh->odb};
        AUTO_PACK_RECEIVER PackReceiver receiver = pack_receiver_for(fresh);
        AUTO_ERROR Error *error = pack_plan_add(&plan, id);
        if (!error)
            error = pack_plan_write(&plan, &receiver);
        if (error && error->kind == ERROR_SYSTEM)
            return TAKE(error);
    }
    return nullptr;
}

Error *mirror_replace(const char *folder, const char *fresh) {
    if (renameat2(AT_FDCWD, fresh, AT_FDCWD, folder, RENAME_EXCHANGE) == 0)
        return error_as(folder_remove(fresh), ERROR_SYSTEM);
    TRY(error_as(folder_remove(folder), ERROR_SYSTEM));
    if (rename(fresh, folder) < 0)
        return error_as(error_from_errno("cannot replace %s", folder), ERROR_SYSTEM);
    return nullptr;
}
