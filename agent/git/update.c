#include "agent/git/update.h"

#include <unistd.h>

#include "agent/git/attempt.h"
#include "agent/git/submodule.h"
#include "agent/git/upkeep.h"
#include "agent/git/url.h"
#include "agent/system/file.h"
#include "transform/base/text.h"

/* The commit that was accepted, or the tag that led to it. It outlives a lost database. */
static const char accepted_prefix[] = "refs/syncd/accepted/";

static const char *accepted_ref_name(const Attempt *attempt) {
    AUTO_FREE char *identity = source_identity(attempt->source);
    return arena_format(attempt->arena, "%s%s", accepted_prefix, identity);
}

static Error *fetch_followed_ref(Attempt *attempt, Remote *remote, const Ref **out_ref) {
    const SourceRef *wanted = &attempt->source->ref;
    if (wanted->commit)
        *out_ref = ref_new(attempt->arena, "", wanted->commit);
    else
        TRY(remote_choose(remote, wanted, out_ref));
    if (mirror_has(attempt->mirror, (*out_ref)->id))
        return nullptr;
    Wish wish = {.haves = attempt_haves(attempt)};
    if (wanted->commit)
        return remote_fetch_id(remote, attempt->mirror, (*out_ref)->id, wish);
    vector_push(attempt->arena, &wish.ids, (*out_ref)->id);
    return remote_fetch(remote, attempt->mirror, &wish);
}

static Error *gather_from_url(Attempt *attempt) {
    AUTO_REMOTE Remote *remote = nullptr;
    TRY(remote_open(attempt->arena, attempt->source, &remote));
    const Ref *ref = nullptr;
    TRY(fetch_followed_ref(attempt, remote, &ref));
    attempt->url_answered = true;
    attempt->result.bytes_received += remote_bytes_received(remote);
    attempt_offer(attempt, ref, url_redact(attempt->arena, attempt->source->url), false);
    return nullptr;
}

static Error *gather(Attempt *attempt) {
    if (attempt->request->bundle)
        return gather_from_import(attempt);
    /* The inbox first: what it brings need not cross the link. */
    if (attempt->source->inbox)
        TRY(attempt_tolerate(attempt, gather_from_inbox(attempt)));
    return attempt->source->url ? attempt_tolerate(attempt, gather_from_url(attempt)) : nullptr;
}

static Error *nothing_offered(Attempt *attempt) {
    if (attempt->result.notes.count > 0) {
        const char *first = attempt->result.notes.items[0];
        vector_remove(&attempt->result.notes, first);
        return error_new(ERROR_INVALID, "%s", first);
    }
    Error *error =
        attempt->source->inbox
            ? error_new(ERROR_TRANSIENT, "the inbox %s holds no bundle", attempt->source->inbox)
            : error_new(ERROR_TRANSIENT, "no bundle has been imported");
    return attempt_suggest_bundle(attempt, error);
}

static Error *record_refs(Attempt *attempt, const Offer *chosen) {
    Vector refs = {};
    if (chosen)
        attempt->accepted = ref_new(attempt->arena, accepted_ref_name(attempt), chosen->ref->id);
    if (attempt->accepted)
        vector_push(attempt->arena, &refs, attempt->accepted);
    VECTOR_EACH (const Ref, ref, &attempt->bundle_refs)
        vector_push(attempt->arena, &refs, ref);
    return attempt->request->dry ? nullptr : mirror_write_refs(attempt->mirror, &refs);
}

/* Whether the attempt's trouble fails it, or is only a note beside the commit. */
static bool is_failure(const Attempt *attempt, const Offer *chosen, const char *commit) {
    bool is_news = !text_equal(commit, attempt->request->accepted);
    if (attempt->trouble->kind != ERROR_TRANSIENT)
        return !chosen || !is_news;
    /* A stick that is not plugged in matters little while the url works. */
    return !is_news && !attempt->url_answered;
}

static Error *move(Attempt *attempt) {
    const Offer *chosen = nullptr;
    mirror_sweep(attempt->mirror);
    TRY(gather(attempt));
    TRY(choose_offer(attempt, &chosen));
    /* A bundle that was refused is looked at again, in case the reason passes. */
    if (!chosen && attempt->trouble)
        attempt->bundle_refs = attempt->earlier_bundle_refs;
    TRY(record_refs(attempt, chosen));

    const char *commit = chosen ? chosen->commit : attempt->current;
    if (!mirror_has(attempt->mirror, commit))
        return attempt->trouble ? TAKE(attempt->trouble) : nothing_offered(attempt);
    if (attempt->trouble && is_failure(attempt, chosen, commit))
        return TAKE(attempt->trouble);
    if (attempt->trouble)
        attempt_note(attempt, "%s", attempt->trouble->message);
    attempt->result.commit = commit;
    attempt->result.ref = chosen ? chosen->ref->name : "";
    return nullptr;
}

/* The commits that must stay readable, with their submodules. */
static Vector list_kept(Attempt *attempt) {
    const FetchRequest *request = attempt->request;
    Vector commits = {};
    if (attempt->result.commit)
        vector_push(attempt->arena, &commits, attempt->result.commit);
    if (attempt->current)
        vector_push(attempt->arena, &commits, attempt->current);
    VECTOR_EACH (const char, commit, &request->keep)
        vector_push(attempt->arena, &commits, commit);
    VECTOR_EACH (const char, commit, &request->stamped)
        vector_push(attempt->arena, &commits, commit);

    Vector kept = {};
    VECTOR_EACH (const char, commit, &commits) {
        if (!mirror_has(attempt->mirror, commit))
            continue;
        vector_push(attempt->arena, &kept, commit);
        error_free(submodules_list(attempt->arena, attempt->mirror, commit, &kept));
    }
    if (attempt->accepted)
        vector_push(attempt->arena, &kept, attempt->accepted->id);
    return kept;
}

/* Too little room to merge packs is no reason to refuse a commit. */
static Error *tidy(Attempt *attempt) {
    if (attempt->request->revision || !mirror_is_fragmented(attempt->mirror))
        return nullptr;
    Vector kept = list_kept(attempt);
    AUTO_ERROR Error *error = mirror_consolidate(attempt->mirror, &kept, &attempt->spares);
    if (error && error->kind == ERROR_CORRUPT)
        return TAKE(error);
    if (error)
        attempt_note(attempt, "cannot tidy the mirror: %s", error->message);
    return nullptr;
}

static Error *complete_result(Attempt *attempt) {
    FetchResult *result = &attempt->result;
    TRY(mirror_subject(attempt->mirror, attempt->arena, result->commit, &result->subject));
    if (attempt->source->skip_submodules)
        return nullptr;
    const SubmoduleFetch fetch = {
        .source = attempt->source,
        .commit = result->commit,
        .previous = attempt->current,
        .is_online = attempt->url_answered,
    };
    return submodules_fetch(attempt->arena, attempt->mirror, &fetch, result);
}

static Error *run(Attempt *attempt) {
    AUTO_ERROR Error *error =
        attempt->request->revision ? resolve_revision(attempt) : move(attempt);
    if (!error)
        error = complete_result(attempt);
    if (!error || (error->kind != ERROR_CORRUPT && error->kind != ERROR_SYSTEM))
        TRY(tidy(attempt));
    VECTOR_EACH (const char, note, &attempt->result.notes)
        error = error_hint(error, "Also: %s", note);
    return TAKE(error);
}

static Error *read_refs(Attempt *attempt) {
    Vector refs = mirror_read_refs(attempt->mirror, attempt->arena);
    VECTOR_EACH (const Ref, ref, &refs) {
        if (!text_starts_with(ref->name, accepted_prefix))
            vector_push(attempt->arena, &attempt->earlier_bundle_refs, ref);
        else if (source_is_forward_only(attempt->source) ||
                 text_equal(ref->name, accepted_ref_name(attempt)))
            attempt->accepted = ref;
    }
    attempt->bundle_refs = attempt->earlier_bundle_refs;
    if (!attempt->accepted)
        return nullptr;
    const char *commit = nullptr;
    TRY(error_as(
        mirror_find_commit(attempt->mirror, attempt->arena, attempt->accepted->id, &commit),
        ERROR_CORRUPT));
    /* The mirror may be older than the cluster, if it comes from a backup. */
    VECTOR_EACH (const char, stamped, &attempt->request->stamped)
        if (!mirror_is_ancestor(attempt->mirror, stamped, commit))
            return nullptr;
    if (!attempt->current)
        attempt->current = commit;
    return nullptr;
}

static Attempt attempt_new(Arena *arena, const FetchRequest *request, Mirror *mirror) {
    return (Attempt){
        .arena = arena,
        .request = request,
        .source = request->source,
        .mirror = mirror,
        .current = request->accepted,
        .turn = -1,
    };
}

static Error *update_folder(Arena *arena, const FetchRequest *request, const char *folder,
                            FetchResult *out_result) {
    AUTO_MIRROR Mirror *mirror = nullptr;
    TRY(mirror_create(folder, &mirror));
    Attempt attempt = attempt_new(arena, request, mirror);
    attempt.result.rebuilt = request->accepted && !mirror_has(mirror, request->accepted);
    Error *error = read_refs(&attempt);
    if (!error)
        error = run(&attempt);
    error_free(attempt.trouble);
    close_descriptor(&attempt.turn);
    *out_result = attempt.result;
    return error;
}

/* Sets whether the accepted commit came through whole. */
static Error *salvage(Arena *arena, const FetchRequest *request, const char *fresh_folder,
                      bool *out_is_usable) {
    AUTO_MIRROR Mirror *fresh = nullptr;
    AUTO_MIRROR Mirror *damaged = nullptr;
    TRY(mirror_create(fresh_folder, &fresh));
    error_free(mirror_open(request->mirror, &damaged));
    if (damaged) {
        Attempt attempt = attempt_new(arena, request, damaged);
        Vector kept = list_kept(&attempt);
        TRY(mirror_salvage(damaged, fresh, &kept));
    }
    *out_is_usable = mirror_has(fresh, request->accepted);
    return nullptr;
}

/* The damaged mirror may be the site's only copy, so it stays until the fresh one can serve. */
static Error *rebuild(Arena *arena, const FetchRequest *request, const char *fresh,
                      FetchResult *out_result) {
    bool is_usable = false;
    AUTO_ERROR Error *error =
        access(fresh, F_OK) == 0 ? nullptr : salvage(arena, request, fresh, &is_usable);
    if (!error)
        error = update_folder(arena, request, fresh, out_result);
    if (is_usable || !error) {
        out_result->rebuilt = true;
        TRY(mirror_replace(request->mirror, fresh));
        return TAKE(error);
    }
    if (error->kind == ERROR_CORRUPT || error->kind == ERROR_SYSTEM)
        error_free(folder_remove(fresh));
    return error_wrap(TAKE(error), "the mirror is damaged, and cannot be rebuilt yet");
}

Error *source_update(Arena *arena, const FetchRequest *request, FetchResult *out_result) {
    if (request->revision)
        return update_folder(arena, request, request->mirror, out_result);
    AUTO_CLOSE int turn = -1;
    TRY(mirror_lock(request->mirror, &turn));
    const char *fresh = arena_format(arena, "%s.fresh", request->mirror);
    if (!request->damaged && access(fresh, F_OK) < 0) {
        AUTO_ERROR Error *error = update_folder(arena, request, request->mirror, out_result);
        if (!error || error->kind != ERROR_CORRUPT)
            return TAKE(error);
    }
    return rebuild(arena, request, fresh, out_result);
}
