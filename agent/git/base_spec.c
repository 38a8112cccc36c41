#include "agent/git/base_spec.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "agent/git/url.h"
#include "transform/base/digest.h"
#include "transform/base/text.h"

enum {
    KEY_BYTES = 16,
    FILE_NAME_LIMIT = 100,
};

static bool skip_prefix(const char **text, const char *prefix) {
    bool is_there = strncasecmp(*text, prefix, strlen(prefix)) == 0;
    *text += is_there ? strlen(prefix) : 0;
    return is_there;
}

static void read_query(Arena *arena, char *query, BaseSpec *spec) {
    const char *version = nullptr;
    for (const char *item; (item = strsep(&query, "&"));) {
        if (skip_prefix(&item, "ref=") && *item)
            spec->ref = url_decode(arena, item, strlen(item));
        else if (skip_prefix(&item, "version=") && *item)
            version = url_decode(arena, item, strlen(item));
        else if (skip_prefix(&item, "submodules="))
            spec->submodules = !TEXT_IS_ONE_OF(item, "false", "False", "FALSE", "0", "f", "F");
    }
    spec->ref = spec->ref ? spec->ref : version;
}

static char *after_segments(char *path, int count) {
    for (; count > 0 && *path; count--)
        path += strspn(path, "/") + strcspn(path + strspn(path, "/"), "/");
    return path;
}

/* The repository ends at the first mark that is there, or else after "org/repo". */
static char *find_repository_end(char *path, bool is_local, bool *out_is_marked) {
    char *azure = strstr(path, "_git/");
    char *slashes = strstr(path, "//");
    char *suffix = strstr(path, ".git/");
    *out_is_marked = azure || slashes || suffix || text_ends_with(path, ".git");
    if (azure)
        return after_segments(azure, 2);
    if (slashes)
        return slashes;
    if (suffix)
        return suffix + strlen(".git");
    return *out_is_marked || is_local ? path + strlen(path) : after_segments(path, 2);
}

static const char *file_name_of(const char *path) {
    const char *name = strrchr(path, '/');
    bool is_usable = name && name[1] && name[1] != '.' && strlen(name) < FILE_NAME_LIMIT;
    return is_usable ? name + 1 : "resource.yaml";
}

Error *base_spec_parse(Arena *arena, const char *text, BaseSpec *out_spec) {
    bool is_forced = skip_prefix(&text, "git::");
    if (skip_prefix(&text, "github.com/") || skip_prefix(&text, "github.com:")) {
        text = arena_format(arena, "https://github.com/%s", text);
        is_forced = true;
    }
    BaseSpec spec = {.submodules = true};
    char *query = arena_strdup(arena, text);
    char *location = strsep(&query, "?");
    read_query(arena, query, &spec);
    /* kustomize also takes user@host/org/repo. */
    char *separator = location + strcspn(location, ":/");
    if (*separator == '/' && memchr(location, '@', (size_t)(separator - location)))
        *separator = ':';

    Url url;
    TRY(url_parse(arena, location, &url));
    if (!is_forced && (url.scheme == URL_HTTP || url.scheme == URL_HTTPS)) {
        spec.file_url = arena_strdup(arena, text);
        spec.file_name = file_name_of(url.path);
    }
    bool is_marked = false;
    char *end = find_repository_end(location + url_path_start(location), url.scheme == URL_LOCAL,
                                    &is_marked);
    spec.path = end + strspn(end, "/");
    spec.repository = arena_copy(arena, location, (size_t)(end - location));
    spec.looks_like_git = !spec.file_url || is_marked || spec.ref;
    *out_spec = spec;
    return nullptr;
}

static const char *folder_for(Arena *arena, const char *cache, const char *key) {
    AUTO_BUFFER Buffer name = {};
    const Sha256 digest = digest_sha256(key, strlen(key));
    hex_encode(&name, digest.bytes, KEY_BYTES);
    return arena_format(arena, "%s/%s", cache, buffer_text(&name));
}

const char *base_spec_repository_folder(Arena *arena, const char *cache, const BaseSpec *spec) {
    return folder_for(arena, cache,
                      arena_format(arena, "repository\n%s\n%s\n%d", spec->repository,
                                   spec->ref ? spec->ref : "", spec->submodules));
}

const char *base_spec_file_folder(Arena *arena, const char *cache, const BaseSpec *spec) {
    return folder_for(arena, cache, arena_format(arena, "file\n%s", spec->file_url));
}

bool base_spec_find_copy(Arena *arena, const char *cache, const BaseSpec *spec,
                         BaseCopy *out_copy) {
    const char *file = spec->file_url ? base_spec_file_folder(arena, cache, spec) : nullptr;
    if (file && access(file, F_OK) == 0) {
        char *name = url_redact(arena, spec->file_url);
        if (text_ends_with(name, spec->file_name))
            *strrchr(name, '/') = '\0';
        *out_copy = (BaseCopy){file, arena_strdup(arena, spec->file_name), name};
        return true;
    }
    const char *name = url_redact(arena, spec->repository);
    *out_copy = (BaseCopy){
        .folder = base_spec_repository_folder(arena, cache, spec),
        .path = arena_strdup(arena, spec->path),
        .name = spec->ref ? arena_format(arena, "%s@%s", name, spec->ref) : name,
    };
    return access(out_copy->folder, F_OK) == 0;
}
