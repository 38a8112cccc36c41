/* Which offer a source takes: the newest that is whole, is signed, and is no step back. */
#include "agent/git/attempt.h"
#include "agent/git/verify.h"
#include "transform/base/text.h"

typedef enum {
    BEHIND,
    SAME,
    AHEAD,
    APART,
} Standing;

static Standing standing_of(Mirror *mirror, const char *commit, const char *other) {
    if (text_equal(commit, other))
        return SAME;
    /* A search that fails reads the whole history, so the dates say which one to try first. */
    bool looks_older = mirror_commit_time(mirror, commit) < mirror_commit_time(mirror, other);
    if (looks_older && mirror_is_ancestor(mirror, commit, other))
        return BEHIND;
    if (mirror_is_ancestor(mirror, other, commit))
        return AHEAD;
    return !looks_older && mirror_is_ancestor(mirror, commit, other) ? BEHIND : APART;
}

static Error *rewind_error(const Attempt *attempt, const Offer *offer, const char *floor,
                           Standing standing) {
    const char *relation = standing == BEHIND ? "is older than" : "does not descend from";
    Error *error =
        error_new(ERROR_INVALID, "%s: commit %.12s %s %.12s, which this site has accepted",
                  offer->origin, offer->commit, relation, floor);
    error = error_hint(error, "The source only moves forward; allowRewind: true lets it go back.");
    return offer->from_bundle && !attempt->current ? attempt_suggest_bundle(attempt, error) : error;
}

static Error *check_direction(const Attempt *attempt, const Offer *offer, bool *out_is_behind) {
    const SourceConfig *source = attempt->source;
    if (source->allow_rewind || !(offer->from_bundle || source_is_forward_only(source)))
        return nullptr;
    Vector floors = {};
    if (attempt->current)
        vector_push(attempt->arena, &floors, attempt->current);
    VECTOR_EACH (const char, commit, &attempt->request->stamped)
        vector_push(attempt->arena, &floors, commit);
    VECTOR_EACH (const char, floor, &floors) {
        Standing standing = standing_of(attempt->mirror, offer->commit, floor);
        *out_is_behind = standing == BEHIND;
        if (standing == BEHIND || standing == APART)
            return rewind_error(attempt, offer, floor, standing);
    }
    return nullptr;
}

/* Old bundles stay in an inbox, and a server may lag behind it: neither is a fault. */
static Error *keep_forward_offers(Attempt *attempt, Vector *out_offers) {
    bool has_inbox = attempt->source->inbox && !attempt->request->bundle;
    AUTO_ERROR Error *outdated = nullptr;
    VECTOR_EACH (Offer, offer, &attempt->offers) {
        bool is_behind = false;
        AUTO_ERROR Error *error = error_wrap(
            mirror_find_commit(attempt->mirror, attempt->arena, offer->ref->id, &offer->commit),
            "%s", offer->origin);
        if (!error)
            error = check_direction(attempt, offer, &is_behind);
        if (!error) {
            vector_push(attempt->arena, out_offers, offer);
        } else if (has_inbox && is_behind) {
            error_free(outdated);
            outdated = TAKE(error);
        } else if (has_inbox && offer->from_bundle && error->kind == ERROR_INVALID) {
            attempt_note(attempt, "%s", error->message);
        } else {
            TRY(attempt_tolerate(attempt, TAKE(error)));
        }
    }
    if (outdated && out_offers->count == 0)
        attempt_note(attempt, "%s", outdated->message);
    return nullptr;
}

static bool is_newer(Mirror *mirror, const Offer *offer, const Offer *other) {
    Standing standing = standing_of(mirror, offer->commit, other->commit);
    if (standing != APART)
        return standing == AHEAD;
    return mirror_commit_time(mirror, offer->commit) > mirror_commit_time(mirror, other->commit);
}

static Error *examine(const Attempt *attempt, const Offer *offer) {
    const char *accepted = attempt->request->accepted;
    Error *error = mirror_check_files(attempt->mirror, offer->commit, attempt->current);
    if (error && offer->from_bundle)
        error = attempt_suggest_bundle(attempt, error_as(error, ERROR_INVALID));
    if (!error && !text_equal(offer->commit, accepted))
        error = verify_signature(attempt->mirror, attempt->source, offer->ref, offer->commit);
    return error_wrap(error, "%s", offer->origin);
}

Error *choose_offer(Attempt *attempt, const Offer **out_offer) {
    Vector offers = {};
    TRY(keep_forward_offers(attempt, &offers));
    *out_offer = nullptr;
    while (offers.count > 0 && !*out_offer) {
        const Offer *newest = nullptr;
        VECTOR_EACH (const Offer, offer, &offers)
            if (!newest || is_newer(attempt->mirror, offer, newest))
                newest = offer;
        vector_remove(&offers, newest);
        Error *error = examine(attempt, newest);
        *out_offer = error ? nullptr : newest;
        TRY(attempt_tolerate(attempt, error));
    }
    return nullptr;
}
