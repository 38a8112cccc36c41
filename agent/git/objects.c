#include "agent/git/objects.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "agent/git/refs.h"
#include "agent/system/heartbeat.h"

enum {
    MEBIBYTE = 1024 * 1024,
    CACHED_FILE_LIMIT = 16 * 1024,
    OPEN_PACK_LIMIT = 64,
};

static bool is_starting;

/* Where libgit2 is built on mbedTLS, it spends 5 ms of every start on reading the system's
 * certificates for a TLS client that we never use, and has no option against it. This definition
 * takes the place of mbedTLS's own, and passes every other call on. */
int mbedtls_x509_crt_parse_file(void *chain, const char *path);
int mbedtls_x509_crt_parse_file(void *chain, const char *path) {
    int (*original)(void *, const char *) = is_starting ? nullptr : dlsym(RTLD_NEXT, __func__);
    return original ? original(chain, path) : -1;
}

static void library_stop(void) {
    git_libgit2_shutdown();
}

void library_start(void) {
    static bool started;
    if (started)
        return;
    started = true;
    is_starting = true;
    git_libgit2_init();
    is_starting = false;
    atexit(library_stop);

    /* The host's git configuration has no say, and removable media belong to other users. */
    static const int levels[] = {GIT_CONFIG_LEVEL_SYSTEM, GIT_CONFIG_LEVEL_XDG,
                                 GIT_CONFIG_LEVEL_GLOBAL};
    for (size_t i = 0; i < ARRAY_LENGTH(levels); i++)
        git_libgit2_opts(GIT_OPT_SET_SEARCH_PATH, levels[i], "");
    git_libgit2_opts(GIT_OPT_SET_OWNER_VALIDATION, 0);
    git_libgit2_opts(GIT_OPT_SET_EXTENSIONS, (const char *[]){"worktreeconfig"}, (size_t)1);

    git_libgit2_opts(GIT_OPT_ENABLE_FSYNC_GITDIR, 1);
    git_libgit2_opts(GIT_OPT_SET_MWINDOW_SIZE, (size_t)MEBIBYTE);
    git_libgit2_opts(GIT_OPT_SET_MWINDOW_MAPPED_LIMIT, (size_t)16 * MEBIBYTE);
    git_libgit2_opts(GIT_OPT_SET_MWINDOW_FILE_LIMIT, (size_t)OPEN_PACK_LIMIT);
    git_libgit2_opts(GIT_OPT_SET_CACHE_MAX_SIZE, (ssize_t)16 * MEBIBYTE);
    /* By default, a folder of more than about a hundred entries is parsed anew at each use. */
    git_libgit2_opts(GIT_OPT_SET_CACHE_OBJECT_LIMIT, GIT_OBJECT_TREE, (size_t)4 * MEBIBYTE);
    /* Making a pack reads each file twice. */
    git_libgit2_opts(GIT_OPT_SET_CACHE_OBJECT_LIMIT, GIT_OBJECT_BLOB, (size_t)CACHED_FILE_LIMIT);
}

Error *library_error(ErrorKind kind, const char *format, ...) {
    AUTO_BUFFER Buffer context = {};
    BUFFER_FORMAT_ARGUMENTS(&context, format);
    const git_error *last = git_error_last();
    return error_new(kind, "%s: %s", buffer_text(&context), last ? last->message : "no details");
}

Error *library_write_error(ErrorKind kind, const char *doing) {
    const git_error *last = git_error_last();
    bool host_failed = last && (last->klass == GIT_ERROR_OS || last->klass == GIT_ERROR_NOMEMORY);
    return library_error(host_failed ? ERROR_SYSTEM : kind, "%s", doing);
}

Error *object_error(const git_oid *id) {
    return library_error(ERROR_CORRUPT, "the git object %s cannot be read", git_oid_tostr_s(id));
}

git_oid id_from_text(const char *text) {
    git_oid id = {};
    if (text && is_object_id(text, ID_LENGTH))
        git_oid_fromstr(&id, text);
    return id;
}

const char *id_to_text(Arena *arena, const git_oid *id) {
    return arena_strdup(arena, git_oid_tostr_s(id));
}

bool odb_has(git_odb *odb, const git_oid *id) {
    return git_odb_exists_ext(odb, id, GIT_ODB_LOOKUP_NO_REFRESH) == 1;
}

Error *commit_load(git_repository *repository, const char *id, git_commit **out_commit) {
    git_oid oid = id_from_text(id);
    return git_commit_lookup(out_commit, repository, &oid) < 0 ? object_error(&oid) : nullptr;
}

Error *commit_load_tree(git_repository *repository, const char *id, git_tree **out_tree) {
    AUTO_GIT(commit) git_commit *commit = nullptr;
    TRY(commit_load(repository, id, &commit));
    return git_commit_tree(out_tree, commit) < 0 ? object_error(git_commit_tree_id(commit))
                                                 : nullptr;
}

bool id_set_add(IdSet *set, const git_oid *id) {
    heartbeat();
    const char *text = git_oid_tostr_s(id);
    if (map_get(&set->members, text))
        return false;
    map_put(nullptr, &set->members, arena_strdup(&set->arena, text), set);
    return true;
}

void id_set_clear(IdSet *set) {
    map_clear(&set->members);
    arena_free(&set->arena);
}
