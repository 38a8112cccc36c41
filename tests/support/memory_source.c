#include "tests/support/memory_source.h"

#include <stdlib.h>
#include <string.h>

#include "transform/base/text.h"

typedef struct {
    const char *path;
    const char *content;
    size_t length;
} File;

typedef struct {
    Source source;
    Vector files;
} Memory;

/* What follows the folder in the file's path, or nullptr if the file is elsewhere. */
static const char *below(const File *file, const char *folder) {
    if (!*folder)
        return file->path;
    size_t length = strlen(folder);
    return text_starts_with(file->path, folder) && file->path[length] == '/'
               ? file->path + length + 1
               : nullptr;
}

static Error *inspect(Source *source, const char *path, SourceKind *out_kind,
                      [[maybe_unused]] Buffer *out_target) {
    *out_kind = SOURCE_ABSENT;
    VECTOR_EACH (File, file, &((Memory *)source)->files) {
        if (text_equal(file->path, path))
            *out_kind = SOURCE_FILE;
        else if (below(file, path))
            *out_kind = SOURCE_FOLDER;
    }
    return nullptr;
}

static Error *read_file(Source *source, const char *path, Buffer *out) {
    VECTOR_EACH (File, file, &((Memory *)source)->files)
        if (text_equal(file->path, path))
            buffer_append(out, file->content, file->length);
    return nullptr;
}

static Error *list(Source *source, Arena *arena, const char *path, Vector *out_names) {
    VECTOR_EACH (File, file, &((Memory *)source)->files) {
        const char *rest = below(file, path);
        const char *name = rest ? arena_copy(arena, rest, strcspn(rest, "/")) : "";
        if (*name && !vector_contains_text(out_names, name))
            vector_push(arena, out_names, name);
    }
    return nullptr;
}

static void free_memory(Source *source) {
    free(source);
}

Source *memory_source_open(const char *text, size_t length) {
    static const SourceType type = {inspect, read_file, list, free_memory};
    static const char mark[] = "\n@@ ";
    Memory *memory = NEW(Memory);
    memory->source.type = &type;
    Arena *arena = &memory->source.arena;
    const char *at = ARENA_JOIN(arena, "\n", arena_copy(arena, text, length));
    if (!text_starts_with(at, mark))
        at = ARENA_JOIN(arena, mark, "kustomization.yaml", at);
    while (at) {
        const char *name = at + strlen(mark);
        const char *line_end = strchrnul(name, '\n');
        at = strstr(line_end, mark);
        File *file = ARENA_NEW(arena, File);
        file->path = arena_copy(arena, name, (size_t)(line_end - name));
        file->content = line_end + (*line_end == '\n');
        file->length = at ? (size_t)(at + 1 - file->content) : strlen(file->content);
        vector_push(arena, &memory->files, file);
    }
    return &memory->source;
}
