#include "agent/git/submodule.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "agent/git/objects.h"
#include "agent/git/remote.h"
#include "agent/git/url.h"
#include "transform/base/text.h"

enum {
    SUBMODULE_LIMIT = 1000
};

typedef struct Submodule {
    const struct Submodule *parent;
    const char *path;
    const char *url; /* As .gitmodules has it. */
    const char *commit;
} Submodule;

/* Takes quotes, escapes, a comment and surrounding space off a value, in place. */
static char *clean_value(char *value) {
    value += strspn(value, " \t");
    char *end = value;
    char *next = value;
    bool is_quoted = false;
    for (const char *at = value; *at && (is_quoted || !strchr("#;", *at)); at++) {
        if (*at == '"') {
            is_quoted = !is_quoted;
            continue;
        }
        at += at[0] == '\\' && at[1];
        *next++ = *at;
        if (is_quoted || !isspace((unsigned char)next[-1]))
            end = next;
    }
    *end = '\0';
    return value;
}

/* Not libgit2's parser, which would follow an [include] to a file of the host. */
static Vector parse_gitmodules(Arena *arena, char *text) {
    Vector submodules = {};
    Submodule *section = nullptr;
    char *rest = nullptr;
    for (char *line = strtok_r(text, "\r\n", &rest); line;
         line = strtok_r(nullptr, "\r\n", &rest)) {
        line += strspn(line, " \t\xEF\xBB\xBF");
        char *equals = strchr(line, '=');
        if (line[0] == '[') {
            section = ARENA_NEW(arena, Submodule);
            vector_push(arena, &submodules, section);
        } else if (section && equals) {
            line[strcspn(line, " \t=")] = '\0';
            if (strcasecmp(line, "path") == 0)
                section->path = clean_value(equals + 1);
            else if (strcasecmp(line, "url") == 0)
                section->url = clean_value(equals + 1);
        }
    }
    return submodules;
}

static Error *add_children(Arena *arena, Mirror *mirror, const Submodule *parent, Vector *all) {
    AUTO_GIT(tree) git_tree *tree = nullptr;
    TRY(commit_load_tree(mirror->repository, parent->commit, &tree));
    const git_tree_entry *file = git_tree_entry_byname(tree, ".gitmodules");
    if (!file || git_tree_entry_type(file) != GIT_OBJECT_BLOB)
        return nullptr;
    AUTO_GIT(blob) git_blob *blob = nullptr;
    if (git_blob_lookup(&blob, mirror->repository, git_tree_entry_id(file)) < 0)
        return object_error(git_tree_entry_id(file));

    Vector declared = parse_gitmodules(
        arena, arena_copy(arena, git_blob_rawcontent(blob), git_blob_rawsize(blob)));
    VECTOR_EACH (Submodule, submodule, &declared) {
        AUTO_GIT(tree_entry) git_tree_entry *link = nullptr;
        if (!submodule->path || !submodule->url ||
            git_tree_entry_bypath(&link, tree, submodule->path) < 0 ||
            git_tree_entry_type(link) != GIT_OBJECT_COMMIT)
            continue;
        if (all->count > SUBMODULE_LIMIT)
            return error_new(ERROR_INVALID, "there are more than %d submodules", SUBMODULE_LIMIT);
        submodule->parent = parent;
        submodule->commit = id_to_text(arena, git_tree_entry_id(link));
        vector_push(arena, all, submodule);
    }
    return nullptr;
}

Error *submodules_list(Arena *arena, Mirror *mirror, const char *commit, Vector *out_commits) {
    Vector all = {};
    TRY(add_children(arena, mirror, &(Submodule){.commit = commit}, &all));
    VECTOR_EACH (const Submodule, submodule, &all) {
        if (!mirror_has(mirror, submodule->commit))
            continue;
        vector_push(arena, out_commits, submodule->commit);
        TRY(add_children(arena, mirror, submodule, &all));
    }
    return nullptr;
}

static const char *absolute_url(Arena *arena, const Submodule *submodule) {
    if (!submodule->parent)
        return submodule->url;
    const char *base = absolute_url(arena, submodule->parent);
    return base ? url_resolve(arena, base, submodule->url) : nullptr;
}

static Error *fetch_one(Arena *arena, Mirror *mirror, const SubmoduleFetch *fetch,
                        const Submodule *submodule, FetchResult *result) {
    if (!fetch->is_online)
        return error_hint(error_new(ERROR_TRANSIENT, "commit %s is missing", submodule->commit),
                          "Bring a bundle of the submodule's repository too.");
    const char *url = absolute_url(arena, submodule);
    if (!url)
        return error_new(ERROR_INVALID, "its URL climbs out of the server");
    SourceConfig source;
    TRY(source_config_for_url(arena, fetch->source, url, &source));
    AUTO_REMOTE Remote *remote = nullptr;
    TRY(remote_open(arena, &source, &remote));

    Wish wish = {};
    if (mirror_has(mirror, fetch->previous))
        TRY(submodules_list(arena, mirror, fetch->previous, &wish.haves));
    TRY(remote_fetch_id(remote, mirror, submodule->commit, wish));
    result->bytes_received += remote_bytes_received(remote);
    return mirror_check_files(mirror, submodule->commit, nullptr);
}

Error *submodules_fetch(Arena *arena, Mirror *mirror, const SubmoduleFetch *fetch,
                        FetchResult *result) {
    const Submodule root = {.url = fetch->source->url, .commit = fetch->commit};
    Vector all = {};
    TRY(add_children(arena, mirror, &root, &all));
    VECTOR_EACH (const Submodule, submodule, &all) {
        AUTO_ERROR Error *error = mirror_has(mirror, submodule->commit)
                                      ? nullptr
                                      : fetch_one(arena, mirror, fetch, submodule, result);
        if (!error) {
            TRY(add_children(arena, mirror, submodule, &all));
            continue;
        }
        AUTO_BUFFER Buffer path = {};
        text_append_printable(&path, submodule->path, strlen(submodule->path));
        vector_push(arena, &result->notes,
                    arena_format(arena, "submodule %s: %s", buffer_text(&path), error->message));
    }
    return nullptr;
}
