/* The part of mirror.h that walks through commits. */
#include <string.h>
#include <strings.h>

#include "agent/git/objects.h"
#include "transform/base/buffer.h"

enum {
    SAMPLE_DEPTH = 256
};

bool mirror_is_ancestor(Mirror *mirror, const char *ancestor, const char *commit) {
    const git_oid wanted = id_from_text(ancestor);
    const git_oid start = id_from_text(commit);
    if (!odb_has(mirror->odb, &wanted))
        return false;
    AUTO_ID_SET IdSet seen = {};
    Vector queue = {};
    vector_push(&seen.arena, &queue, &start);
    VECTOR_EACH (const git_oid, id, &queue) {
        if (git_oid_equal(id, &wanted))
            return true;
        AUTO_GIT(commit) git_commit *next = nullptr;
        if (git_commit_lookup(&next, mirror->repository, id) < 0)
            continue; /* The edge of a shallow history. */
        for (unsigned i = 0; i < git_commit_parentcount(next); i++) {
            const git_oid *parent = git_commit_parent_id(next, i);
            if (id_set_add(&seen, parent))
                vector_push(&seen.arena, &queue, arena_copy(&seen.arena, parent, sizeof *parent));
        }
    }
    return false;
}

int64_t mirror_commit_time(Mirror *mirror, const char *commit) {
    AUTO_GIT(commit) git_commit *loaded = nullptr;
    AUTO_ERROR Error *error = commit_load(mirror->repository, commit, &loaded);
    return error ? 0 : git_commit_time(loaded);
}

void mirror_sample_history(Mirror *mirror, Arena *arena, const char *commit, Vector *out_commits) {
    git_oid id = id_from_text(commit);
    for (unsigned depth = 0; depth <= SAMPLE_DEPTH && odb_has(mirror->odb, &id); depth++) {
        AUTO_GIT(commit) git_commit *next = nullptr;
        if (git_commit_lookup(&next, mirror->repository, &id) < 0)
            return;
        bool is_power_of_two = (depth & (depth - 1)) == 0;
        if (is_power_of_two || git_commit_parentcount(next) == 0)
            vector_push(arena, out_commits, id_to_text(arena, &id));
        if (git_commit_parentcount(next) == 0)
            return;
        id = *git_commit_parent_id(next, 0);
    }
}

static void add_named_apps(Arena *arena, const char *names, const git_oid *id, Vector *out) {
    static const char separators[] = ", \t\r\n";
    char *rest = nullptr;
    for (char *name = strtok_r(arena_strdup(arena, names), separators, &rest); name;
         name = strtok_r(nullptr, separators, &rest)) {
        PruneTrailer *trailer = ARENA_NEW(arena, PruneTrailer);
        *trailer = (PruneTrailer){.app = name, .commit = id_to_text(arena, id)};
        vector_push(arena, out, trailer);
    }
}

static Error *add_trailers(Mirror *mirror, Arena *arena, const git_oid *id, Vector *out) {
    static const char key[] = "Syncd-Prune";
    AUTO_GIT(commit) git_commit *commit = nullptr;
    if (git_commit_lookup(&commit, mirror->repository, id) < 0)
        return object_error(id);
    if (!strcasestr(git_commit_message(commit), key))
        return nullptr;

    /* The library wants a final newline, and sees no blank line in "\r\n". */
    AUTO_BUFFER Buffer message = {};
    for (const char *at = git_commit_message(commit); *at; at++)
        if (*at != '\r')
            buffer_append_char(&message, *at);
    buffer_append_char(&message, '\n');
    CLEANUP(git_message_trailer_array_free) git_message_trailer_array trailers = {};
    if (git_message_trailers(&trailers, buffer_text(&message)) < 0)
        return nullptr;
    for (size_t i = 0; i < trailers.count; i++)
        if (strcasecmp(trailers.trailers[i].key, key) == 0)
            add_named_apps(arena, trailers.trailers[i].value, id, out);
    return nullptr;
}

Error *mirror_prune_trailers(Mirror *mirror, Arena *arena, const char *since, const char *commit,
                             Vector *out_trailers) {
    const git_oid tip = id_from_text(commit);
    const git_oid hidden = id_from_text(since);
    AUTO_GIT(revwalk) git_revwalk *walk = nullptr;
    git_oid id;
    int status = GIT_ENOTFOUND;
    if (odb_has(mirror->odb, &hidden) && git_revwalk_new(&walk, mirror->repository) == 0 &&
        git_revwalk_sorting(walk, GIT_SORT_TOPOLOGICAL) == 0 && git_revwalk_push(walk, &tip) == 0 &&
        git_revwalk_hide(walk, &hidden) == 0)
        status = git_revwalk_next(&id, walk);
    /* A history that cannot be walked, such as a shallow one, confirms no more than its tip. */
    if (status != 0 && status != GIT_ITEROVER)
        return add_trailers(mirror, arena, &tip, out_trailers);
    for (; status == 0; status = git_revwalk_next(&id, walk))
        TRY(add_trailers(mirror, arena, &id, out_trailers));
    return nullptr;
}
