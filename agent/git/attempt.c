#include "agent/git/attempt.h"

void attempt_note(Attempt *attempt, const char *format, ...) {
    AUTO_BUFFER Buffer note = {};
    BUFFER_FORMAT_ARGUMENTS(&note, format);
    vector_push(attempt->arena, &attempt->result.notes, arena_strdup(attempt->arena, note.data));
}

Error *attempt_tolerate(Attempt *attempt, Error *error) {
    if (!error || error->kind == ERROR_SYSTEM || error->kind == ERROR_CORRUPT)
        return error;
    /* A refusal says more than "unreachable" does. */
    AUTO_ERROR Error *lesser = error;
    if (!attempt->trouble ||
        (attempt->trouble->kind == ERROR_TRANSIENT && error->kind != ERROR_TRANSIENT)) {
        lesser = attempt->trouble;
        attempt->trouble = error;
    }
    if (lesser)
        attempt_note(attempt, "%s", lesser->message);
    return nullptr;
}

void attempt_offer(Attempt *attempt, const Ref *ref, const char *origin, bool from_bundle) {
    Offer *offer = ARENA_NEW(attempt->arena, Offer);
    *offer = (Offer){.ref = ref, .origin = origin, .from_bundle = from_bundle};
    vector_push(attempt->arena, &attempt->offers, offer);
    vector_push(attempt->arena, &attempt->spares, ref->id);
}

Vector attempt_haves(const Attempt *attempt) {
    Vector haves = {};
    mirror_sample_history(attempt->mirror, attempt->arena, attempt->current, &haves);
    return haves;
}

Error *attempt_suggest_bundle(const Attempt *attempt, Error *error) {
    const SourceRef *ref = &attempt->source->ref;
    const char *const names[] = {ref->name, ref->semver ? "--tags" : nullptr, ref->tag,
                                 ref->branch};
    const char *tip = "HEAD";
    for (size_t i = ARRAY_LENGTH(names); i-- > 0;)
        tip = names[i] ? names[i] : tip;
    const char *range = tip;
    if (mirror_has(attempt->mirror, attempt->current))
        range = tip[0] == '-' ? arena_format(attempt->arena, "%s ^%s", tip, attempt->current)
                              : arena_format(attempt->arena, "%s..%s", attempt->current, tip);
    return error_hint(error, "On the connected side, run: git bundle create %s.bundle %s",
                      range == tip ? "full" : "update", range);
}
