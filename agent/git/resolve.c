/* Finding the commit that a user's text names, without moving the source. */
#include "agent/git/attempt.h"
#include "agent/git/upkeep.h"
#include "agent/git/verify.h"
#include "transform/base/text.h"

static Error *fetch_revision(Attempt *attempt, const Ref **out_ref) {
    TRY(mirror_lock(attempt->request->mirror, &attempt->turn));
    AUTO_REMOTE Remote *remote = nullptr;
    TRY(remote_open(attempt->arena, attempt->source, &remote));
    TRY(remote_fetch_revision(remote, attempt->mirror, attempt->request->revision,
                              (Wish){.haves = attempt_haves(attempt)}, out_ref));
    attempt->url_answered = true;
    attempt->result.bytes_received += remote_bytes_received(remote);
    return nullptr;
}

static bool names_followed_ref(const Attempt *attempt) {
    const char *revision = attempt->request->revision;
    const SourceRef *ref = &attempt->source->ref;
    return text_equal(revision, "HEAD") || text_equal(revision, ref->branch) ||
           text_equal(revision, ref->tag);
}

static Error *find_ref(Attempt *attempt, const Ref **out_ref) {
    const char *revision = attempt->request->revision;
    *out_ref = ref_new(attempt->arena, "", revision);
    if (is_object_id(revision, SHORTEST_ID)) {
        const char *commit = nullptr;
        AUTO_ERROR Error *error =
            mirror_find_commit(attempt->mirror, attempt->arena, revision, &commit);
        if (!error || error->kind != ERROR_NOT_FOUND)
            return TAKE(error);
    }
    AUTO_ERROR Error *error =
        attempt->source->url
            ? fetch_revision(attempt, out_ref)
            : error_new(ERROR_NOT_FOUND, "no bundle has brought a commit with the id %s", revision);
    bool is_offline = error && (!attempt->source->url || error->kind == ERROR_TRANSIENT);
    if (!is_offline || !attempt->current || !names_followed_ref(attempt))
        return TAKE(error);
    *out_ref = ref_new(attempt->arena, "", attempt->current);
    return nullptr;
}

/* The signature on an accepted commit covers its history. */
static bool is_vouched_for(const Attempt *attempt, const char *commit) {
    return vector_contains_text(&attempt->request->keep, commit) ||
           mirror_is_ancestor(attempt->mirror, commit, attempt->current);
}

Error *resolve_revision(Attempt *attempt) {
    const Ref *ref = nullptr;
    const char *commit = nullptr;
    const char *revision = attempt->request->revision;
    if (attempt->request->only_reached &&
        !mirror_is_ancestor(attempt->mirror, revision, attempt->current))
        return error_new(ERROR_NOT_FOUND, "the source has not reached %s", revision);
    TRY(find_ref(attempt, &ref));
    TRY(mirror_find_commit(attempt->mirror, attempt->arena, ref->id, &commit));
    TRY(mirror_check_files(attempt->mirror, commit, attempt->current));
    if (source_verifies(attempt->source) && !is_vouched_for(attempt, commit))
        TRY(verify_signature(attempt->mirror, attempt->source, ref, commit));
    attempt->result.commit = commit;
    attempt->result.ref = ref->name;
    return nullptr;
}
