#include "agent/git/remote.h"

#include "agent/git/transport.h"

Error *remote_open(Arena *arena, const SourceConfig *source, Remote **out_remote) {
    TRY(error_as(source_config_check(source), ERROR_INVALID));
    Remote *remote = ARENA_NEW(arena, Remote);
    remote->arena = arena;
    remote->source = *source;
    TRY(url_parse(arena, source->url, &remote->url));
    remote->transport = remote->url.scheme == URL_LOCAL ? &local_transport : &smart_transport;
    *out_remote = remote;
    return nullptr;
}

void remote_close(Remote **remote) {
    if (*remote)
        (*remote)->transport->disconnect(*remote);
    *remote = nullptr;
}

uint64_t remote_bytes_received(const Remote *remote) {
    return remote->bytes_received;
}

static Error *name_remote(Remote *remote, Error *error) {
    if (!error)
        return nullptr;
    remote->transport->disconnect(remote);
    return error_wrap(error, "%s", url_redact(remote->arena, remote->source.url));
}

Error *remote_list(Remote *remote, const char *const *patterns, Vector *out_refs) {
    return name_remote(remote, remote->transport->list(remote, patterns, out_refs));
}

Error *remote_choose(Remote *remote, const SourceRef *wanted, const Ref **out_ref) {
    Vector refs = {};
    TRY(remote_list(remote, ref_patterns(remote->arena, wanted), &refs));
    *out_ref = refs_choose(remote->arena, &refs, wanted);
    if (*out_ref)
        return nullptr;
    Error *error =
        error_new(ERROR_NOT_FOUND, "there is no %s", ref_describe(remote->arena, wanted));
    if (ref_is_default(wanted))
        error = error_hint(error, "The repository is empty, or its HEAD names a missing branch; "
                                  "push a commit, or set ref.branch.");
    return name_remote(remote, error);
}

Error *remote_fetch(Remote *remote, Mirror *mirror, const Wish *wish) {
    Wish missing = *wish;
    missing.ids = (Vector){};
    VECTOR_EACH (const char, id, &wish->ids)
        if (!mirror_has(mirror, id))
            vector_push(remote->arena, &missing.ids, id);
    if (missing.ids.count == 0)
        return nullptr;
    return name_remote(remote, remote->transport->fetch(remote, mirror, &missing));
}

static Error *fetch_one(Remote *remote, Mirror *mirror, const char *id, Wish wish) {
    wish.ids = (Vector){};
    vector_push(remote->arena, &wish.ids, id);
    return remote_fetch(remote, mirror, &wish);
}

static Error *fetch_everything(Remote *remote, Mirror *mirror, Wish wish) {
    Vector refs = {};
    TRY(remote_list(remote, (const char *const[]){BRANCH_PREFIX "*", TAG_PREFIX "*", nullptr},
                    &refs));
    wish.ids = (Vector){};
    wish.tips_only = false;
    VECTOR_EACH (const Ref, ref, &refs)
        vector_push(remote->arena, &wish.ids, ref->id);
    return remote_fetch(remote, mirror, &wish);
}

Error *remote_fetch_id(Remote *remote, Mirror *mirror, const char *id, Wish wish) {
    if (is_object_id(id, ID_LENGTH)) {
        /* Older servers hand out only what their refs point at. */
        AUTO_ERROR Error *error = fetch_one(remote, mirror, id, wish);
        if (error ? error->kind != ERROR_INVALID : mirror_has(mirror, id))
            return TAKE(error);
    }
    TRY(fetch_everything(remote, mirror, wish));
    const char *commit = nullptr;
    return name_remote(remote, mirror_find_commit(mirror, remote->arena, id, &commit));
}

Error *remote_fetch_revision(Remote *remote, Mirror *mirror, const char *revision, Wish wish,
                             const Ref **out_ref) {
    Arena *arena = remote->arena;
    const char *const names[] = {revision, arena_format(arena, TAG_PREFIX "%s", revision),
                                 arena_format(arena, BRANCH_PREFIX "%s", revision), nullptr};
    Vector refs = {};
    if (ref_name_is_valid(revision) && !is_object_id(revision, ID_LENGTH))
        TRY(remote_list(remote, names, &refs));
    for (const char *const *name = names; *name; name++) {
        *out_ref = refs_find(&refs, *name);
        if (*out_ref)
            return fetch_one(remote, mirror, (*out_ref)->id, wish);
    }
    if (!is_object_id(revision, SHORTEST_ID))
        return name_remote(
            remote, error_new(ERROR_NOT_FOUND, "there is no branch, tag or commit %s", revision));
    *out_ref = ref_new(arena, "", revision);
    return remote_fetch_id(remote, mirror, revision, wish);
}

Error *remote_push(Remote *remote, Mirror *mirror, const Ref *ref) {
    return name_remote(remote, remote->transport->push(remote, mirror, ref));
}
