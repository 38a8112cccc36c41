#include "agent/git/base_fetch.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/git/base_spec.h"
#include "agent/git/remote.h"
#include "agent/git/submodule.h"
#include "agent/git/tree.h"
#include "agent/git/upkeep.h"
#include "agent/git/web.h"
#include "agent/system/file.h"
#include "agent/system/heartbeat.h"

enum {
    ENTRY_LIMIT = 200000,
    SIZE_LIMIT = 1024 * 1024 * 1024,
};

typedef struct {
    Arena *arena;
    const SourceConfig *parent;
    BaseSpec spec;
    const char *cache;
    const char *work;  /* Holds a mirror and the draft while we work. */
    const char *draft; /* Becomes the copy. */
    size_t entries;
    size_t bytes;
} Download;

static Error *source_for(const Download *download, const char *url, SourceConfig *out_source) {
    *out_source = (SourceConfig){.url = url};
    return download->parent
               ? source_config_for_url(download->arena, download->parent, url, out_source)
               : nullptr;
}

static Error *write_error(const char *path) {
    return error_as(error_from_errno("cannot write %s", path), ERROR_SYSTEM);
}

/* Nothing is ever opened twice or through a link, so a tree cannot write outside the draft. */
static Error *write_new_file(const char *path, const Buffer *content, bool is_too_large) {
    AUTO_CLOSE int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    /* A hole over the limit stands for such a file, which fails only the build that reads it. */
    if (file < 0 || (is_too_large && ftruncate(file, SOURCE_FILE_LIMIT + 1) < 0))
        return write_error(path);
    return descriptor_write(file, content->data, content->length);
}

static Error *export_entry(Download *download, Source *tree, const char *path) {
    heartbeat();
    if (++download->entries > ENTRY_LIMIT || download->bytes > SIZE_LIMIT)
        return error_new(ERROR_INVALID, "it has over %d files or 1 GiB", ENTRY_LIMIT);
    AUTO_ARENA Arena arena = {};
    AUTO_BUFFER Buffer content = {};
    const char *target = arena_format(&arena, "%s/%s", download->draft, path);
    SourceKind kind = SOURCE_ABSENT;
    TRY(tree->type->inspect(tree, path, &kind, &content));
    if (kind == SOURCE_LINK)
        return symlink(buffer_text(&content), target) < 0 ? write_error(target) : nullptr;
    if (kind == SOURCE_FILE) {
        AUTO_ERROR Error *error = tree->type->read(tree, path, &content);
        download->bytes += content.length;
        return error && error->kind != ERROR_INVALID ? TAKE(error)
                                                     : write_new_file(target, &content, error);
    }
    if (mkdir(target, S_IRWXU) < 0)
        return write_error(target);
    Vector names = {};
    TRY(tree->type->list(tree, &arena, path, &names));
    VECTOR_EACH (const char, name, &names)
        TRY(export_entry(download, tree,
                         path[0] ? arena_format(&arena, "%s/%s", path, name) : name));
    return nullptr;
}

static Error *fetch_commit(Download *download, Mirror *mirror, const char **out_commit) {
    SourceConfig source;
    TRY(source_for(download, download->spec.repository, &source));
    AUTO_REMOTE Remote *remote = nullptr;
    TRY(remote_open(download->arena, &source, &remote));
    const Ref *ref = nullptr;
    TRY(remote_fetch_revision(remote, mirror, download->spec.ref ? download->spec.ref : "HEAD",
                              (Wish){.tips_only = true}, &ref));
    TRY(mirror_find_commit(mirror, download->arena, ref->id, out_commit));
    if (!download->spec.submodules)
        return nullptr;
    FetchResult result = {};
    const SubmoduleFetch fetch = {.source = &source, .commit = *out_commit, .is_online = true};
    TRY(submodules_fetch(download->arena, mirror, &fetch, &result));
    if (result.notes.count == 0)
        return nullptr;
    return error_hint(error_new(ERROR_TRANSIENT, "%s", (const char *)result.notes.items[0]),
                      "If the base does not need it, add submodules=false to the URL's query.");
}

static Error *publish(const Download *download, const char *folder) {
    AUTO_CLOSE int draft = open(download->draft, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (draft < 0 || syncfs(draft) < 0)
        return write_error(download->draft);
    return mirror_replace(folder, download->draft);
}

static Error *download_repository(Download *download) {
    AUTO_MIRROR Mirror *mirror = nullptr;
    TRY(mirror_create(arena_format(download->arena, "%s/mirror", download->work), &mirror));
    const char *commit = nullptr;
    TRY(fetch_commit(download, mirror, &commit));
    AUTO_SOURCE Source *tree = nullptr;
    TRY(tree_source_open(mirror, commit, download->spec.submodules, &tree));
    TRY(export_entry(download, tree, ""));
    return publish(download,
                   base_spec_repository_folder(download->arena, download->cache, &download->spec));
}

static Error *collect(void *context, const char *bytes, size_t length) {
    Buffer *content = context;
    TRY(source_check_size(content->length + length));
    buffer_append(content, bytes, length);
    return nullptr;
}

static Error *get_file(const Download *download, Buffer *out) {
    SourceConfig source;
    Url url;
    Web *web = nullptr;
    TRY(source_for(download, download->spec.file_url, &source));
    TRY(url_parse(download->arena, source.url, &url));
    TRY(web_open(download->arena, &source, &url, &web));
    Error *error = web_send(web, &(WebRequest){.url = source.url, .sink = collect, .context = out});
    web_close(web);
    const char *text = buffer_text(out);
    /* A repository's front page, or a hotel's login page, must not be kept as the file. */
    if (!error && text[strspn(text, " \t\r\n")] == '<')
        return error_new(ERROR_INVALID, "the answer is a web page, not YAML");
    return error;
}

static Error *download_file(Download *download) {
    AUTO_BUFFER Buffer content = {};
    TRY(error_wrap(get_file(download, &content), "%s",
                   url_redact(download->arena, download->spec.file_url)));
    TRY(folder_remove(download->draft));
    TRY(folder_make(download->draft, S_IRWXU));
    TRY(write_new_file(
        arena_format(download->arena, "%s/%s", download->draft, download->spec.file_name), &content,
        false));
    return publish(download,
                   base_spec_file_folder(download->arena, download->cache, &download->spec));
}

static Error *download_either(Download *download) {
    bool git_first = download->spec.looks_like_git;
    AUTO_ERROR Error *error = git_first ? download_repository(download) : download_file(download);
    if (!error || !download->spec.file_url || error->kind == ERROR_SYSTEM)
        return TAKE(error);
    AUTO_ERROR Error *second = git_first ? download_file(download) : download_repository(download);
    return second ? TAKE(error) : nullptr;
}

Error *base_fetch(Arena *arena, const SourceConfig *parent, const char *cache, const char *url) {
    Download download = {.arena = arena, .parent = parent, .cache = cache};
    TRY(base_spec_parse(arena, url, &download.spec));
    download.work =
        arena_format(arena, "%s.work", base_spec_repository_folder(arena, cache, &download.spec));
    download.draft = arena_format(arena, "%s/draft", download.work);
    AUTO_CLOSE int turn = -1;
    TRY(mirror_lock(download.work, &turn));
    BaseCopy copy;
    if (parent && base_spec_find_copy(arena, cache, &download.spec, &copy))
        return nullptr; /* Another app's worker was quicker. */
    TRY(folder_remove(download.work));
    Error *error = download_either(&download);
    error_free(folder_remove(download.work));
    /* It is not the source's mirror that is damaged. */
    return error && error->kind == ERROR_CORRUPT ? error_as(error, ERROR_TRANSIENT) : error;
}
