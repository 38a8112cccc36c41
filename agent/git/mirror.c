#include "agent/git/mirror.h"

#include <git2/sys/odb_backend.h>
#include <git2/sys/repository.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/git/objects.h"
#include "agent/system/file.h"
#include "transform/base/text.h"

enum {
    SUBJECT_LIMIT = 200
};

/* Only packs are read: no configuration, refs or lock files, so none of those can be damaged. */
static Error *open_packs(Mirror *mirror) {
    if (access(mirror->pack_folder, R_OK | X_OK) < 0)
        return error_as(error_from_errno("cannot open the mirror %s", mirror->folder),
                        ERROR_CORRUPT);
    AUTO_FREE char *objects = must_format("%s/objects", mirror->folder);
    git_odb_backend *packs = nullptr;
    if (git_odb_new(&mirror->odb) < 0 || git_odb_backend_pack(&packs, objects) < 0 ||
        git_odb_add_backend(mirror->odb, packs, 1) < 0 ||
        git_repository_wrap_odb(&mirror->repository, mirror->odb) < 0)
        return library_error(ERROR_CORRUPT, "cannot open the mirror %s", mirror->folder);
    return nullptr;
}

Error *mirror_open(const char *folder, Mirror **out_mirror) {
    library_start();
    AUTO_MIRROR Mirror *mirror = NEW(Mirror);
    mirror->folder = must_strdup(folder);
    mirror->pack_folder = must_format("%s/objects/pack", folder);
    TRY(open_packs(mirror));
    *out_mirror = TAKE(mirror);
    return nullptr;
}

static Error *make_layout(const char *folder, const char *pack_folder) {
    static const char head_text[] = "ref: refs/heads/main\n";
    AUTO_FREE char *refs = must_format("%s/refs", folder);
    AUTO_FREE char *head = must_format("%s/HEAD", folder);
    TRY(folder_make(refs, S_IRWXU));
    TRY(folder_make(pack_folder, S_IRWXU));
    return file_replace(head, head_text, strlen(head_text), S_IRUSR | S_IWUSR);
}

Error *mirror_create(const char *folder, Mirror **out_mirror) {
    AUTO_FREE char *pack_folder = must_format("%s/objects/pack", folder);
    if (access(pack_folder, F_OK) < 0)
        TRY(error_as(make_layout(folder, pack_folder), ERROR_SYSTEM));
    return mirror_open(folder, out_mirror);
}

void mirror_close(Mirror **mirror) {
    if (!*mirror)
        return;
    git_repository_free((*mirror)->repository);
    git_odb_free((*mirror)->odb);
    free((*mirror)->pack_folder);
    free((*mirror)->folder);
    free(TAKE(*mirror));
}

bool mirror_has(Mirror *mirror, const char *id) {
    git_oid oid = id_from_text(id);
    return odb_has(mirror->odb, &oid);
}

Error *mirror_find_commit(Mirror *mirror, Arena *arena, const char *id, const char **out_commit) {
    git_oid prefix = {};
    git_oid full;
    int status = git_oid_fromstrp(&prefix, id);
    if (status == 0)
        status = git_odb_exists_prefix(&full, mirror->odb, &prefix, strlen(id));
    if (status == GIT_EAMBIGUOUS)
        return error_new(ERROR_INVALID, "several objects begin with %s; give more digits", id);
    if (status < 0)
        return error_new(ERROR_NOT_FOUND, "there is no commit %s", id);

    AUTO_GIT(object) git_object *object = nullptr;
    AUTO_GIT(object) git_object *commit = nullptr;
    if (git_object_lookup(&object, mirror->repository, &full, GIT_OBJECT_ANY) < 0)
        return object_error(&full);
    if (git_object_peel(&commit, object, GIT_OBJECT_COMMIT) < 0)
        return error_new(ERROR_INVALID, "%s does not lead to a commit", id);
    *out_commit = id_to_text(arena, git_object_id(commit));
    return nullptr;
}

static Error *check_tree(Mirror *mirror, IdSet *seen, const git_oid *id, const git_oid *checked_id,
                         unsigned depth) {
    if (depth > TREE_DEPTH_LIMIT)
        return error_new(ERROR_INVALID, "folders are nested more than %d deep", TREE_DEPTH_LIMIT);
    AUTO_GIT(tree) git_tree *tree = nullptr;
    AUTO_GIT(tree) git_tree *checked = nullptr;
    if (git_tree_lookup(&tree, mirror->repository, id) < 0)
        return object_error(id);
    if (checked_id)
        git_tree_lookup(&checked, mirror->repository, checked_id);

    for (size_t i = 0; i < git_tree_entrycount(tree); i++) {
        const git_tree_entry *entry = git_tree_entry_byindex(tree, i);
        const git_oid *entry_id = git_tree_entry_id(entry);
        const git_tree_entry *twin =
            checked ? git_tree_entry_byname(checked, git_tree_entry_name(entry)) : nullptr;
        const git_oid *twin_id = twin ? git_tree_entry_id(twin) : nullptr;
        if (twin_id && git_oid_equal(entry_id, twin_id))
            continue;
        if (git_tree_entry_type(entry) == GIT_OBJECT_TREE && id_set_add(seen, entry_id))
            TRY(check_tree(mirror, seen, entry_id, twin_id, depth + 1));
        if (git_tree_entry_type(entry) == GIT_OBJECT_BLOB && !odb_has(mirror->odb, entry_id))
            return error_new(ERROR_CORRUPT, "the git object %s is missing",
                             git_oid_tostr_s(entry_id));
    }
    return nullptr;
}

Error *mirror_check_files(Mirror *mirror, const char *commit, const char *checked) {
    AUTO_GIT(tree) git_tree *tree = nullptr;
    AUTO_GIT(tree) git_tree *checked_tree = nullptr;
    TRY(commit_load_tree(mirror->repository, commit, &tree));
    if (mirror_has(mirror, checked))
        TRY(commit_load_tree(mirror->repository, checked, &checked_tree));
    AUTO_ID_SET IdSet seen = {};
    return check_tree(mirror, &seen, git_tree_id(tree),
                      checked_tree ? git_tree_id(checked_tree) : nullptr, 0);
}

Error *mirror_subject(Mirror *mirror, Arena *arena, const char *commit, const char **out_subject) {
    AUTO_GIT(commit) git_commit *loaded = nullptr;
    TRY(commit_load(mirror->repository, commit, &loaded));
    const char *message = git_commit_message(loaded);
    size_t length = strcspn(message, "\r\n");
    if (length > SUBJECT_LIMIT)
        for (length = SUBJECT_LIMIT; length > 0 && (message[length] & 0xC0) == 0x80; length--)
            continue;
    AUTO_BUFFER Buffer subject = {};
    text_append_printable(&subject, message, length);
    *out_subject = arena_strdup(arena, buffer_text(&subject));
    return nullptr;
}
