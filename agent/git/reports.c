#include "agent/git/reports.h"

#include <git2/sys/mempack.h>
#include <git2/sys/odb_backend.h>
#include <git2/sys/repository.h>
#include <string.h>
#include <time.h>

#include "agent/git/objects.h"
#include "agent/git/remote.h"
#include "agent/git/scratch.h"
#include "transform/base/text.h"

enum {
    REPORT_LIMIT = 16 * 1024 * 1024
};

static const char report_file[] = "report.json";

/* In memory, so that reporting costs the site's disk nothing. */
static Error *open_memory_mirror(Mirror *mirror) {
    library_start();
    git_odb_backend *memory = nullptr;
    if (git_odb_new(&mirror->odb) < 0 || git_mempack_new(&memory) < 0 ||
        git_odb_add_backend(mirror->odb, memory, 1) < 0 ||
        git_repository_wrap_odb(&mirror->repository, mirror->odb) < 0)
        return library_error(ERROR_SYSTEM, "cannot make the report's commit");
    return nullptr;
}

static Error *commit_report(Mirror *mirror, const char *report, git_oid *out_commit) {
    git_oid blob;
    git_oid tree_id;
    AUTO_GIT(treebuilder) git_treebuilder *builder = nullptr;
    AUTO_GIT(tree) git_tree *tree = nullptr;
    const git_signature author = {"syncd", "syncd@localhost", {.time = time(nullptr), .sign = '+'}};
    if (git_blob_create_from_buffer(&blob, mirror->repository, report, strlen(report)) < 0 ||
        git_treebuilder_new(&builder, mirror->repository, nullptr) < 0 ||
        git_treebuilder_insert(nullptr, builder, report_file, &blob, GIT_FILEMODE_BLOB) < 0 ||
        git_treebuilder_write(&tree_id, builder) < 0 ||
        git_tree_lookup(&tree, mirror->repository, &tree_id) < 0 ||
        git_commit_create_v(out_commit, mirror->repository, nullptr, &author, &author, nullptr,
                            "Report\n", tree, 0) < 0)
        return library_error(ERROR_SYSTEM, "cannot make the report's commit");
    return nullptr;
}

Error *report_push(Arena *arena, const SourceConfig *source, const char *ref, const char *report) {
    if (!ref_name_is_valid(ref) || !text_starts_with(ref, "refs/"))
        return error_new(ERROR_INVALID, "\"%s\" is not a full name that git allows for a ref", ref);
    if (!source->url)
        return error_new(ERROR_INVALID, "the source has no url to push to");
    AUTO_MIRROR Mirror *mirror = NEW(Mirror);
    TRY(open_memory_mirror(mirror));
    git_oid commit;
    TRY(commit_report(mirror, report, &commit));
    AUTO_REMOTE Remote *remote = nullptr;
    TRY(remote_open(arena, source, &remote));
    return remote_push(remote, mirror, ref_new(arena, ref, git_oid_tostr_s(&commit)));
}

static const char *read_report(Arena *arena, Mirror *mirror, const char *commit) {
    AUTO_GIT(tree) git_tree *tree = nullptr;
    AUTO_ERROR Error *error = commit_load_tree(mirror->repository, commit, &tree);
    const git_tree_entry *file = error ? nullptr : git_tree_entry_byname(tree, report_file);
    AUTO_GIT(blob) git_blob *blob = nullptr;
    if (!file || git_blob_lookup(&blob, mirror->repository, git_tree_entry_id(file)) < 0 ||
        git_blob_rawsize(blob) > REPORT_LIMIT ||
        !utf8_is_valid(git_blob_rawcontent(blob), git_blob_rawsize(blob)))
        return "";
    return arena_copy(arena, git_blob_rawcontent(blob), git_blob_rawsize(blob));
}

Error *reports_fetch(Arena *arena, const SourceConfig *source, const char *prefix,
                     Node **out_reports) {
    AUTO_REMOTE Remote *remote = nullptr;
    TRY(remote_open(arena, source, &remote));
    Vector refs = {};
    TRY(remote_list(remote, (const char *const[]){arena_format(arena, "%s*", prefix), nullptr},
                    &refs));
    Wish wish = {.tips_only = true};
    VECTOR_EACH (const Ref, ref, &refs)
        vector_push(arena, &wish.ids, ref->id);
    AUTO_SCRATCH Mirror *mirror = nullptr;
    TRY(scratch_open(&mirror));
    TRY(remote_fetch(remote, mirror, &wish));

    *out_reports = node_new(arena, NODE_MAP, nullptr);
    VECTOR_EACH (const Ref, ref, &refs)
        node_put_string(arena, *out_reports, ref->name + strlen(prefix),
                        read_report(arena, mirror, ref->id));
    return nullptr;
}
