#include "agent/git/seed.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/git/pack.h"
#include "agent/system/file.h"
#include "agent/system/heartbeat.h"

enum {
    COPY_SIZE = 4 * 1024 * 1024
};

static Error *copy_file(const char *from, const char *to) {
    AUTO_CLOSE int source = open(from, O_RDONLY | O_CLOEXEC);
    if (source < 0)
        return error_as(error_from_errno("cannot open %s", from), ERROR_TRANSIENT);
    AUTO_CLOSE int target = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR);
    ssize_t count = -1;
    while (target >= 0 && (count = sendfile(target, source, nullptr, COPY_SIZE)) > 0 &&
           fdatasync(target) == 0)
        heartbeat();
    return count == 0 ? nullptr : error_as(error_from_errno("cannot copy %s", from), ERROR_SYSTEM);
}

static int add_loose_object(const git_oid *id, void *builder) {
    heartbeat();
    return git_packbuilder_insert(builder, id, nullptr);
}

static Error *pack_loose_objects(git_repository *repository, const char *objects, const char *to) {
    AUTO_GIT(odb) git_odb *loose = nullptr;
    git_odb_backend *backend = nullptr;
    AUTO_PACK_PLAN PackPlan plan = {.from = repository};
    if (git_odb_new(&loose) < 0 || git_odb_backend_loose(&backend, objects, -1, 0, 0, 0) < 0 ||
        git_odb_add_backend(loose, backend, 1) < 0 ||
        git_packbuilder_new(&plan.builder, repository) < 0 ||
        git_odb_foreach(loose, add_loose_object, plan.builder) < 0)
        return library_error(ERROR_TRANSIENT, "cannot read the repository");
    AUTO_PACK_RECEIVER PackReceiver receiver = {.folder = to};
    return pack_plan_write(&plan, &receiver);
}

static Error *fill(Arena *arena, git_repository *repository, const char *objects,
                   const Vector *packs, const char *draft) {
    TRY(folder_make(draft, S_IRWXU));
    VECTOR_EACH (const char, stem, packs) {
        const char *copy = arena_format(arena, "%s/%s", draft, basename(stem));
        TRY(copy_file(arena_format(arena, "%s.idx", stem), arena_format(arena, "%s.idx", copy)));
        TRY(copy_file(arena_format(arena, "%s.pack", stem), arena_format(arena, "%s.pack", copy)));
    }
    TRY(pack_loose_objects(repository, objects, draft));
    Vector copies = pack_folder_list(arena, draft);
    VECTOR_EACH (const char, stem, &copies)
        TRY(file_replace(arena_format(arena, "%s.keep", stem), SEED_MARK, strlen(SEED_MARK),
                         S_IRUSR | S_IWUSR));
    return nullptr;
}

Error *mirror_seed(Mirror *mirror, git_repository *repository) {
    AUTO_ARENA Arena arena = {};
    const char *objects = arena_format(&arena, "%sobjects", git_repository_commondir(repository));
    if (pack_folder_list(&arena, mirror->pack_folder).count > 0 ||
        access(arena_format(&arena, "%s/info/alternates", objects), F_OK) == 0)
        return nullptr;
    const Vector packs = pack_folder_list(&arena, arena_format(&arena, "%s/pack", objects));
    if (packs.count == 0)
        return nullptr;

    const char *draft = arena_format(&arena, "%s.seed", mirror->pack_folder);
    TRY(folder_remove(draft));
    Error *error = fill(&arena, repository, objects, &packs, draft);
    if (!error && rename(draft, mirror->pack_folder) < 0)
        error = error_as(error_from_errno("cannot fill %s", mirror->pack_folder), ERROR_SYSTEM);
    error_free(folder_remove(draft));
    return error ? error : odb_see_new_packs(mirror->odb);
}
