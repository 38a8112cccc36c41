#include "transform/flux/source_ignore.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "transform/base/text.h"

static const char tool_patterns[] =
    ".git/\n.github/\n.circleci/\n.travis.yml\n.gitlab-ci.yml\nappveyor.yml\n.drone.yml\n"
    "cloudbuild.yaml\ncodeship-services.yml\ncodeship-steps.yml\n.goreleaser.yml\n.sops.yaml\n"
    ".flux.yaml\n";
/* Flux drops these defaults as soon as the repository has a pattern of its own. */
static const char media_patterns[] = "*.jpg\n*.jpeg\n*.gif\n*.png\n*.wmv\n*.flv\n*.tar.gz\n*.zip\n";

typedef struct {
    Vector names;       /* A glob for each level; "**" stands for any number of levels. */
    size_t base_length; /* Of the folder that the pattern is relative to, with its slash. */
    bool includes;
    bool folders_only;
} Pattern;

typedef struct {
    Source source;
    Source *inner;
    Vector tools;
    Vector media;
    Vector overruling;
    Map patterns_by_folder; /* Vector of Pattern: those of a folder's ancestors, then its own. */
} IgnoreSource;

static void parse_pattern(Arena *arena, char *line, size_t base_length, Vector *out_patterns) {
    size_t length = strlen(line);
    while (length > 0 && strchr(" \t\r", line[length - 1]))
        line[--length] = '\0';
    if (length == 0 || line[0] == '#')
        return;
    Pattern *pattern = ARENA_NEW(arena, Pattern);
    pattern->base_length = base_length;
    pattern->includes = line[0] == '!';
    pattern->folders_only = line[length - 1] == '/';
    line += pattern->includes;
    const char *slash = strchr(line, '/');
    if (!slash || !slash[1])
        vector_push(arena, &pattern->names, "**");
    for (const char *name = strsep(&line, "/"); name; name = strsep(&line, "/"))
        if (*name)
            vector_push(arena, &pattern->names, name);
    vector_push(arena, out_patterns, pattern);
}

static void parse_patterns(Arena *arena, const char *text, size_t base_length, Vector *out) {
    if (text_starts_with(text, BYTE_ORDER_MARK))
        text += strlen(BYTE_ORDER_MARK);
    char *rest = arena_strdup(arena, text);
    for (char *line = strsep(&rest, "\n"); line; line = strsep(&rest, "\n"))
        parse_pattern(arena, line, base_length, out);
}

/* Whether the pattern matches the path or a folder above it. `reached[i]` says that the first i
 * globs match the levels read so far. */
static bool pattern_matches(const Pattern *pattern, const char *path, bool is_folder) {
    size_t count = pattern->names.count;
    AUTO_FREE bool *reached = must_calloc(count + 1, sizeof(bool));
    AUTO_FREE char *levels = must_strdup(path + pattern->base_length);
    char *rest = levels;
    reached[0] = true;
    for (const char *name = strsep(&rest, "/"); name; name = strsep(&rest, "/")) {
        for (size_t i = 0; i < count; i++)
            reached[i + 1] |= reached[i] && text_equal(pattern->names.items[i], "**");
        reached[count] = false;
        for (size_t i = count; i-- > 0;) {
            const char *glob = pattern->names.items[i];
            reached[i + 1] |= reached[i] && fnmatch(glob, name, 0) == 0;
            reached[i] = reached[i] && text_equal(glob, "**");
        }
        if (reached[count] && (rest || is_folder || !pattern->folders_only))
            return true;
    }
    return false;
}

static void judge(const Vector *patterns, const char *path, bool is_folder, bool *excluded) {
    VECTOR_EACH (const Pattern, pattern, patterns)
        if (pattern->includes == *excluded && pattern_matches(pattern, path, is_folder))
            *excluded = !pattern->includes;
}

static const char *child_path(Arena *arena, const char *folder, const char *name) {
    return *folder ? arena_format(arena, "%s/%s", folder, name) : name;
}

/* The patterns of the files in the folders above `path`. */
static Error *patterns_above(IgnoreSource *self, const char *path, const Vector **out_patterns) {
    Arena *arena = &self->source.arena;
    const char *slash = strrchr(path, '/');
    const char *folder = slash ? arena_copy(arena, path, (size_t)(slash - path)) : "";
    *out_patterns = map_get(&self->patterns_by_folder, folder);
    if (*out_patterns)
        return nullptr;

    Vector *patterns = ARENA_NEW(arena, Vector);
    if (slash) {
        const Vector *inherited = nullptr;
        TRY(patterns_above(self, folder, &inherited));
        VECTOR_EACH (const Pattern, pattern, inherited)
            vector_push(arena, patterns, pattern);
    }
    const char *file = child_path(arena, folder, ".sourceignore");
    SourceKind kind = SOURCE_ABSENT;
    AUTO_BUFFER Buffer target = {};
    AUTO_BUFFER Buffer text = {};
    TRY(self->inner->type->inspect(self->inner, file, &kind, &target));
    if (kind == SOURCE_FILE)
        TRY(self->inner->type->read(self->inner, file, &text));
    parse_patterns(arena, buffer_text(&text), slash ? strlen(folder) + 1 : 0, patterns);
    map_put(arena, &self->patterns_by_folder, folder, patterns);
    *out_patterns = patterns;
    return nullptr;
}

static Error *list(Source *source, Arena *arena, const char *path, Vector *out_names);

static Error *inspect(Source *source, const char *path, SourceKind *out_kind, Buffer *out_target) {
    IgnoreSource *self = (IgnoreSource *)source;
    TRY(self->inner->type->inspect(self->inner, path, out_kind, out_target));
    if (*out_kind == SOURCE_ABSENT)
        return nullptr;
    const Vector *patterns = nullptr;
    TRY(patterns_above(self, path, &patterns));

    bool is_folder = *out_kind == SOURCE_FOLDER;
    bool excluded = false;
    judge(&self->tools, path, is_folder, &excluded);
    if (patterns->count + self->overruling.count == 0)
        judge(&self->media, path, is_folder, &excluded);
    judge(patterns, path, is_folder, &excluded);
    judge(&self->overruling, path, is_folder, &excluded);

    Vector survivors = {};
    if (excluded && is_folder)
        TRY(list(source, &source->arena, path, &survivors));
    if (excluded && survivors.count == 0)
        *out_kind = SOURCE_ABSENT;
    return nullptr;
}

static Error *list(Source *source, Arena *arena, const char *path, Vector *out_names) {
    IgnoreSource *self = (IgnoreSource *)source;
    Vector names = {};
    TRY(self->inner->type->list(self->inner, arena, path, &names));
    VECTOR_EACH (const char, name, &names) {
        SourceKind kind = SOURCE_ABSENT;
        AUTO_BUFFER Buffer target = {};
        TRY(inspect(source, child_path(&source->arena, path, name), &kind, &target));
        if (kind != SOURCE_ABSENT)
            vector_push(arena, out_names, name);
    }
    return nullptr;
}

static Error *read_file(Source *source, const char *path, Buffer *out) {
    Source *inner = ((IgnoreSource *)source)->inner;
    return inner->type->read(inner, path, out);
}

static void release(Source *source) {
    free(source);
}

Source *source_ignore_open(Source *inner, const SourceIgnoreOptions *options) {
    static const SourceType type = {inspect, read_file, list, release};
    IgnoreSource *self = NEW(IgnoreSource);
    self->source.type = &type;
    self->inner = inner;
    Arena *arena = &self->source.arena;
    if (options->flux_defaults) {
        parse_patterns(arena, tool_patterns, 0, &self->tools);
        parse_patterns(arena, media_patterns, 0, &self->media);
    }
    parse_patterns(arena, options->patterns, 0, &self->overruling);
    return &self->source;
}
