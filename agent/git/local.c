/* A remote on this machine. Just the objects that the mirror lacks are read. */
#include <string.h>
#include <unistd.h>

#include "agent/git/pack.h"
#include "agent/git/seed.h"
#include "agent/git/transport.h"

static Error *open_repository(Remote *remote) {
    if (remote->repository)
        return nullptr;
    /* Unreachable, not missing for good: it may be on a disk that is not mounted. */
    if (access(remote->url.path, R_OK | X_OK) < 0)
        return error_as(error_from_errno("cannot open the repository"), ERROR_TRANSIENT);
    library_start();
    if (git_repository_open_ext(&remote->repository, remote->url.path,
                                GIT_REPOSITORY_OPEN_NO_SEARCH, nullptr) < 0)
        return library_error(ERROR_TRANSIENT, "not a git repository that can be read");
    return nullptr;
}

static Error *add_ref(Remote *remote, const char *name, Vector *out_refs) {
    git_oid id;
    int status = git_reference_name_to_id(&id, remote->repository, name);
    if (status == 0)
        vector_push(remote->arena, out_refs, ref_new(remote->arena, name, git_oid_tostr_s(&id)));
    else if (status != GIT_ENOTFOUND && status != GIT_EINVALIDSPEC)
        return library_error(ERROR_TRANSIENT, "cannot read %s", name);
    return nullptr;
}

static Error *add_matching_refs(Remote *remote, const char *pattern, Vector *out_refs) {
    AUTO_GIT(reference_iterator) git_reference_iterator *names = nullptr;
    int status = git_reference_iterator_glob_new(&names, remote->repository, pattern);
    const char *name = nullptr;
    while (status == 0 && (status = git_reference_next_name(&name, names)) == 0)
        if (ref_name_is_valid(name))
            TRY(add_ref(remote, name, out_refs));
    return status == GIT_ITEROVER ? nullptr
                                  : library_error(ERROR_TRANSIENT, "cannot list the refs");
}

static Error *list(Remote *remote, const char *const *patterns, Vector *out_refs) {
    TRY(open_repository(remote));
    for (; *patterns; patterns++)
        TRY(strchr(*patterns, '*') ? add_matching_refs(remote, *patterns, out_refs)
                                   : add_ref(remote, *patterns, out_refs));
    return nullptr;
}

static Error *copy_objects(Remote *remote, Mirror *mirror, const Wish *wish) {
    AUTO_GIT(odb) git_odb *odb = nullptr;
    if (git_repository_odb(&odb, remote->repository) < 0)
        return library_error(ERROR_TRANSIENT, "cannot read the repository");
    if (!wish->tips_only)
        TRY(mirror_seed(mirror, remote->repository));
    AUTO_PACK_PLAN PackPlan plan = {
        .from = remote->repository,
        .known = mirror->odb,
        .may_be_shallow = git_repository_is_shallow(remote->repository) == 1,
    };
    VECTOR_EACH (const char, id, &wish->ids) {
        const git_oid oid = id_from_text(id);
        if (!git_odb_exists(odb, &oid))
            return error_new(ERROR_NOT_FOUND, "there is no commit %s", id);
        TRY(wish->tips_only ? pack_plan_add_snapshot(&plan, id) : pack_plan_add(&plan, id));
    }
    AUTO_PACK_RECEIVER PackReceiver receiver = pack_receiver_for(mirror);
    return pack_plan_write(&plan, &receiver);
}

static Error *fetch(Remote *remote, Mirror *mirror, const Wish *wish) {
    TRY(open_repository(remote));
    /* Each object is hashed as it enters the mirror, and once is enough. */
    git_libgit2_opts(GIT_OPT_ENABLE_STRICT_HASH_VERIFICATION, 0);
    Error *error = copy_objects(remote, mirror, wish);
    git_libgit2_opts(GIT_OPT_ENABLE_STRICT_HASH_VERIFICATION, 1);
    /* It is not our mirror that is damaged. */
    return error && error->kind == ERROR_CORRUPT ? error_as(error, ERROR_TRANSIENT) : error;
}

static Error *push(Remote *remote, Mirror *mirror, const Ref *ref) {
    TRY(open_repository(remote));
    AUTO_PACK_PLAN PackPlan plan = {.from = mirror->repository};
    TRY(pack_plan_add_snapshot(&plan, ref->id));
    /* Loose objects, which git's own housekeeping expects and removes once they are replaced. */
    AUTO_GIT(odb) git_odb *odb = nullptr;
    if (git_repository_odb(&odb, remote->repository) < 0)
        return library_error(ERROR_TRANSIENT, "cannot read the repository");
    MAP_EACH (slot, &plan.seen.members) {
        git_oid id = id_from_text(slot->key);
        AUTO_GIT(odb_object) git_odb_object *object = nullptr;
        if (git_odb_read(&object, mirror->odb, &id) < 0 ||
            git_odb_write(&id, odb, git_odb_object_data(object), git_odb_object_size(object),
                          git_odb_object_type(object)) < 0)
            return library_error(ERROR_DENIED, "cannot write to the repository");
    }
    const git_oid commit = id_from_text(ref->id);
    AUTO_GIT(reference) git_reference *written = nullptr;
    if (git_reference_create(&written, remote->repository, ref->name, &commit, true, nullptr) < 0)
        return library_error(ERROR_DENIED, "cannot write %s", ref->name);
    return nullptr;
}

static void disconnect(Remote *remote) {
    git_repository_free(TAKE(remote->repository));
}

const Transport local_transport = {list, fetch, push, disconnect};
