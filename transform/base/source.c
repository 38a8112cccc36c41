#include "transform/base/source.h"

#include <string.h>

#include "transform/base/text.h"

enum {
    LINK_LIMIT = 40,
    PATH_LIMIT = 4096,
};

static const SourceEntry root_entry = {.kind = SOURCE_FOLDER, .path = ""};

void source_free(Source *source) {
    if (!source)
        return;
    arena_free(&source->arena);
    source->type->free(source);
}

void source_clear(Source **source) {
    source_free(*source);
    *source = nullptr;
}

static Error *follow(Source *source, const SourceEntry **at, const char *path, int *links);

static Error *follow_link(Source *source, const SourceEntry **at, const char *link,
                          const char *target, int *links) {
    if (++*links > LINK_LIMIT)
        return error_new(ERROR_INVALID, "too many levels of symbolic links at %s",
                         source_label(source, &source->arena, link));
    return follow(source, at, target, links);
}

/* Moves `at` to one of its children. */
static Error *enter(Source *source, const SourceEntry **at, const char *name, size_t length,
                    int *links) {
    const SourceEntry *folder = *at;
    size_t prefix = strlen(folder->path);
    if (prefix + length + 2 > PATH_LIMIT)
        return error_new(ERROR_INVALID, "the path is longer than %d bytes", PATH_LIMIT);
    char path[PATH_LIMIT];
    char *end = mempcpy(path, folder->path, prefix);
    if (prefix > 0)
        *end++ = '/';
    *(char *)mempcpy(end, name, length) = '\0';

    const SourceEntry *known = map_get(&source->entries, path);
    if (known) {
        *at = known;
        return nullptr;
    }
    SourceEntry *entry = ARENA_NEW(&source->arena, SourceEntry);
    *entry = (SourceEntry){.path = arena_strdup(&source->arena, path), .parent = folder};
    AUTO_BUFFER Buffer target = {};
    if (folder->kind == SOURCE_FOLDER)
        TRY(source->type->inspect(source, path, &entry->kind, &target));
    if (entry->kind == SOURCE_LINK)
        TRY(follow_link(source, at, path, buffer_text(&target), links));
    else
        *at = entry;
    map_put(&source->arena, &source->entries, entry->path, *at);
    return nullptr;
}

static Error *leaves_root(const char *path) {
    return error_new(ERROR_INVALID, "%s leads out of the repository", path);
}

static Error *follow(Source *source, const SourceEntry **at, const char *path, int *links) {
    if (path[0] == '/' && !source->home)
        return leaves_root(path);
    if (path[0] == '/')
        *at = &root_entry;
    for (const char *name = path; *name; name += strspn(name, "/")) {
        size_t length = strcspn(name, "/");
        bool is_parent = length == 2 && name[0] == '.' && name[1] == '.';
        if (is_parent && (*at)->parent)
            *at = (*at)->parent;
        else if (is_parent && !source->home)
            return leaves_root(path);
        else if (!is_parent && length > 0 && (length > 1 || name[0] != '.'))
            TRY(enter(source, at, name, length, links));
        name += length;
    }
    return nullptr;
}

Error *source_resolve(Source *source, const SourceEntry *from, const char *path,
                      const SourceEntry **out_entry) {
    const SourceEntry *at = from ? from : &root_entry;
    int links = 0;
    TRY(follow(source, &at, path, &links));
    *out_entry = at;
    return nullptr;
}

static Error *expect_kind(Source *source, const SourceEntry *entry, SourceKind kind) {
    if (entry->kind == kind)
        return nullptr;
    const char *label = source_label(source, &source->arena, entry->path);
    if (entry->kind == SOURCE_ABSENT)
        return error_new(ERROR_NOT_FOUND, "%s does not exist", label);
    return error_new(ERROR_INVALID, "%s is not a %s", label,
                     kind == SOURCE_FILE ? "file" : "folder");
}

Error *source_read_entry(Source *source, const SourceEntry *file, Buffer *out) {
    TRY(expect_kind(source, file, SOURCE_FILE));
    Error *error = source->type->read(source, file->path, out);
    if (error)
        return error_wrap(error, "%s", source_label(source, &source->arena, file->path));
    return nullptr;
}

Error *source_read(Source *source, const char *path, Buffer *out) {
    const SourceEntry *file = nullptr;
    TRY(source_resolve(source, nullptr, path, &file));
    return source_read_entry(source, file, out);
}

static int compare_names(const void *left, const void *right) {
    return strcmp(left, right);
}

Error *source_list(Source *source, Arena *arena, const char *path, Vector *out_names) {
    const SourceEntry *folder = nullptr;
    TRY(source_resolve(source, nullptr, path, &folder));
    TRY(expect_kind(source, folder, SOURCE_FOLDER));
    TRY(source->type->list(source, arena, folder->path, out_names));
    vector_sort(out_names, compare_names);
    return nullptr;
}

Error *source_check_size(uint64_t size) {
    if (size <= SOURCE_FILE_LIMIT)
        return nullptr;
    return error_new(ERROR_INVALID, "the file is over the limit of 64 MiB");
}

bool source_is_within(const SourceEntry *entry, const SourceEntry *folder) {
    while (entry && entry != folder)
        entry = entry->parent;
    return entry != nullptr;
}

/* The length of the whole names that two paths start with. */
static size_t shared_length(const char *left, const char *right) {
    size_t shared = 0;
    for (size_t at = 0;; at++) {
        if ((!left[at] || left[at] == '/') && (!right[at] || right[at] == '/'))
            shared = at;
        if (!left[at] || left[at] != right[at])
            return shared;
    }
}

const char *source_relative_path(Arena *arena, const char *folder, const char *path) {
    size_t shared = shared_length(folder, path);
    AUTO_BUFFER Buffer way = {};
    for (const char *rest = folder + shared; *rest; rest = strchrnul(rest + 1, '/'))
        buffer_append_text(&way, way.length > 0 ? "/.." : "..");
    path += shared + (path[shared] == '/');
    if (way.length > 0 && *path)
        buffer_append_char(&way, '/');
    buffer_append_text(&way, path);
    return way.length > 0 ? arena_copy(arena, way.data, way.length) : ".";
}

const char *source_label(const Source *source, Arena *arena, const char *path) {
    if (source->name)
        return arena_format(arena, "%s//%s", source->name, path);
    if (!source->home)
        return *path ? arena_strdup(arena, path) : ".";
    const char *relative = source_relative_path(arena, source->home, path);
    return strlen(relative) <= strlen(path) ? relative : arena_format(arena, "/%s", path);
}
