/* source.h: the files that a render reads, be they a folder or a git commit.
 * Paths are relative to the Source's root, which is "". Symbolic links are resolved here, once
 * for every kind of Source, and never lead out of the root. */
#pragma once

#include "transform/base/buffer.h"
#include "transform/base/error.h"
#include "transform/base/map.h"
#include "transform/base/vector.h"

enum {
    SOURCE_FILE_LIMIT = 64 * 1024 * 1024,
};

typedef enum {
    SOURCE_ABSENT,
    SOURCE_FILE,
    SOURCE_FOLDER,
    SOURCE_LINK, /* Only SourceType's inspect() reports it. */
} SourceKind;

typedef struct Source Source;

/* What a kind of Source implements. Its paths have no ".", ".." or link before the last name.
 * What cannot be read is an error, never SOURCE_ABSENT or ERROR_NOT_FOUND. */
typedef struct {
    /* For a link, also appends its target to `out_target`. */
    Error *(*inspect)(Source *source, const char *path, SourceKind *out_kind, Buffer *out_target);
    /* Appends a file, after asking source_check_size(). */
    Error *(*read)(Source *source, const char *path, Buffer *out);
    /* Pushes the names in a folder, in any order, allocated in `arena`. */
    Error *(*list)(Source *source, Arena *arena, const char *path, Vector *out_names);
    /* Frees the implementation's struct. */
    void (*free)(Source *source);
} SourceType;

/* An implementation puts this first in its own struct, zeroed but for `type`.
 * What it has resolved is remembered, so a Source is one view: open a new one to see changes. */
struct Source {
    const SourceType *type;
    const char *name; /* If set, origins and messages put it before a path: a remote's URL. */
    const char *home; /* The host only: the working folder, from which paths are shown. */
    Arena arena;
    Map entries;
};

/* A folder of the host that nothing can lead out of. */
[[nodiscard]] Error *source_open_folder(const char *root, Source **out_source);
/* All of the host's files, where absolute paths work. `home` is the working folder. */
[[nodiscard]] Error *source_open_host(Source **out_source);
/* Accepts nullptr. */
void source_free(Source *source);
void source_clear(Source **source);
#define AUTO_SOURCE CLEANUP(source_clear)

/* What a path leads to. The Source owns it. */
typedef struct SourceEntry {
    SourceKind kind;
    const char *path;                 /* Without ".", ".." or links. */
    const struct SourceEntry *parent; /* nullptr for the root. */
} SourceEntry;

/* Follows `path` from a folder, or from the root if `from` is nullptr. Absence is no error. */
[[nodiscard]] Error *source_resolve(Source *source, const SourceEntry *from, const char *path,
                                    const SourceEntry **out_entry);
/* Appends a file to `out`. ERROR_NOT_FOUND means that it is known not to exist. */
[[nodiscard]] Error *source_read(Source *source, const char *path, Buffer *out);
[[nodiscard]] Error *source_read_entry(Source *source, const SourceEntry *file, Buffer *out);
/* Pushes the names in a folder, in byte order. The arena holds them and the vector. */
[[nodiscard]] Error *source_list(Source *source, Arena *arena, const char *path, Vector *out_names);

/* Refuses a file over SOURCE_FILE_LIMIT. */
[[nodiscard]] Error *source_check_size(uint64_t size);
/* Whether `entry` is `folder` or lies below it. */
bool source_is_within(const SourceEntry *entry, const SourceEntry *folder);
/* How origins and messages name a resolved path. */
const char *source_label(const Source *source, Arena *arena, const char *path);
/* The way from one resolved folder to a resolved path, with ".." where needed. */
const char *source_relative_path(Arena *arena, const char *folder, const char *path);
