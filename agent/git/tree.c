#include "agent/git/tree.h"

#include <stdlib.h>
#include <string.h>

#include "agent/git/objects.h"
#include "transform/base/text.h"

typedef struct {
    Source source;
    Mirror *mirror;
    bool submodules;
    Map folders; /* Path to git_tree. */
} TreeSource;

static Error *find_folder(TreeSource *tree, const char *path, git_tree **out_folder);

/* Sets nullptr if there is no such entry. */
static Error *find_entry(TreeSource *tree, const char *path, const git_tree_entry **out_entry) {
    const char *slash = strrchr(path, '/');
    AUTO_FREE char *parent = must_format("%.*s", slash ? (int)(slash - path) : 0, path);
    git_tree *folder = nullptr;
    TRY(find_folder(tree, parent, &folder));
    *out_entry = folder ? git_tree_entry_byname(folder, slash ? slash + 1 : path) : nullptr;
    return nullptr;
}

static Error *load_submodule(const TreeSource *tree, const char *path, const git_oid *id,
                             git_tree **out_folder) {
    AUTO_FREE char *commit = must_strdup(git_oid_tostr_s(id));
    if (!git_odb_exists(tree->mirror->odb, id))
        return error_new(ERROR_TRANSIENT, "the submodule %s (commit %.12s) has not been fetched",
                         path, commit);
    return commit_load_tree(tree->mirror->repository, commit, out_folder);
}

/* Sets nullptr if nothing lies below the path. */
static Error *find_folder(TreeSource *tree, const char *path, git_tree **out_folder) {
    *out_folder = map_get(&tree->folders, path);
    if (*out_folder)
        return nullptr;
    const git_tree_entry *entry = nullptr;
    TRY(find_entry(tree, path, &entry));
    git_object_t type = entry ? git_tree_entry_type(entry) : GIT_OBJECT_INVALID;
    if (type == GIT_OBJECT_COMMIT && tree->submodules)
        TRY(load_submodule(tree, path, git_tree_entry_id(entry), out_folder));
    if (type == GIT_OBJECT_TREE &&
        git_tree_lookup(out_folder, tree->mirror->repository, git_tree_entry_id(entry)) < 0)
        return object_error(git_tree_entry_id(entry));
    if (*out_folder)
        map_put(nullptr, &tree->folders, arena_strdup(&tree->source.arena, path), *out_folder);
    return nullptr;
}

static Error *read_blob(const TreeSource *tree, const git_oid *id, Buffer *out) {
    size_t size = 0;
    git_object_t type = GIT_OBJECT_INVALID;
    if (git_odb_read_header(&size, &type, tree->mirror->odb, id) < 0)
        return object_error(id);
    if (type != GIT_OBJECT_BLOB)
        return error_new(ERROR_CORRUPT, "the git object %s is not a file", git_oid_tostr_s(id));
    TRY(source_check_size(size));
    AUTO_GIT(odb_object) git_odb_object *blob = nullptr;
    if (git_odb_read(&blob, tree->mirror->odb, id) < 0)
        return object_error(id);
    buffer_append(out, git_odb_object_data(blob), git_odb_object_size(blob));
    return nullptr;
}

static Error *inspect(Source *source, const char *path, SourceKind *out_kind, Buffer *out_target) {
    TreeSource *tree = (TreeSource *)source;
    const git_tree_entry *entry = nullptr;
    TRY(find_entry(tree, path, &entry));
    if (!entry)
        *out_kind = path[0] ? SOURCE_ABSENT : SOURCE_FOLDER;
    else if (git_tree_entry_type(entry) != GIT_OBJECT_BLOB)
        *out_kind = SOURCE_FOLDER;
    else
        *out_kind = git_tree_entry_filemode(entry) == GIT_FILEMODE_LINK ? SOURCE_LINK : SOURCE_FILE;
    return *out_kind == SOURCE_LINK ? read_blob(tree, git_tree_entry_id(entry), out_target)
                                    : nullptr;
}

static Error *read_file(Source *source, const char *path, Buffer *out) {
    TreeSource *tree = (TreeSource *)source;
    const git_tree_entry *entry = nullptr;
    TRY(find_entry(tree, path, &entry));
    if (!entry || git_tree_entry_type(entry) != GIT_OBJECT_BLOB)
        return error_new(ERROR_INVALID, "%s is not a file", path);
    return read_blob(tree, git_tree_entry_id(entry), out);
}

static Error *list(Source *source, Arena *arena, const char *path, Vector *out_names) {
    git_tree *folder = nullptr;
    TRY(find_folder((TreeSource *)source, path, &folder));
    for (size_t i = 0; folder && i < git_tree_entrycount(folder); i++) {
        const char *name = git_tree_entry_name(git_tree_entry_byindex(folder, i));
        /* git writes no such names, but a tree can be made by hand. */
        if (strchr(name, '/') || TEXT_IS_ONE_OF(name, "", ".", ".."))
            return error_new(ERROR_INVALID, "the folder /%s holds a name that git forbids", path);
        vector_push(arena, out_names, arena_strdup(arena, name));
    }
    return nullptr;
}

static void free_tree(Source *source) {
    TreeSource *tree = (TreeSource *)source;
    MAP_EACH (slot, &tree->folders)
        git_tree_free(slot->value);
    map_clear(&tree->folders);
    free(tree);
}

static const SourceType tree_type = {inspect, read_file, list, free_tree};

Error *tree_source_open(Mirror *mirror, const char *commit, bool submodules, Source **out_source) {
    git_tree *root = nullptr;
    TRY(commit_load_tree(mirror->repository, commit, &root));
    TreeSource *tree = NEW(TreeSource);
    *tree = (TreeSource){.source.type = &tree_type, .mirror = mirror, .submodules = submodules};
    map_put(nullptr, &tree->folders, "", root);
    *out_source = &tree->source;
    return nullptr;
}

Error *tree_source_id(Source *source, Arena *arena, const char *path, const char **out_id) {
    TreeSource *tree = (TreeSource *)source;
    const git_tree_entry *entry = nullptr;
    TRY(find_entry(tree, path, &entry));
    if (!path[0])
        *out_id = id_to_text(arena, git_tree_id(map_get(&tree->folders, "")));
    else if (!entry)
        *out_id = "";
    else /* A link and a file with the same text share an object. */
        *out_id = arena_format(arena, "%s%s", git_oid_tostr_s(git_tree_entry_id(entry)),
                               git_tree_entry_filemode(entry) == GIT_FILEMODE_LINK ? "@" : "");
    return nullptr;
}
