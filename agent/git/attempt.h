/* attempt.h: one attempt at an update, as its steps share it: gather offers, then choose. */
#pragma once

#include "agent/git/remote.h"
#include "agent/git/update.h"

/* A place where the source could move. Its objects are in the mirror. */
typedef struct {
    const Ref *ref;
    const char *origin; /* For messages: the URL, or the bundle. */
    bool from_bundle;
    const char *commit; /* Set by choose_offer(). */
} Offer;

typedef struct {
    Arena *arena;
    const FetchRequest *request;
    const SourceConfig *source;
    Mirror *mirror;
    const char *current; /* Where the source stands, or nullptr. */
    const Ref *accepted; /* The mirror's own record of that, or nullptr. */
    Vector bundle_refs;  /* With allowRewind, a Ref for each bundle that is in the inbox. */
    Vector earlier_bundle_refs;
    Vector offers;
    Vector spares; /* Ids that would be fetched again if they were dropped. */
    /* The first reason why the source may be out of date. It fails an attempt that brings nothing
     * new, and is otherwise a note. */
    Error *trouble;
    bool url_answered;
    /* A lookup locks the mirror only when it must fetch, so that a stalled poll delays no rollback.
     */
    int turn;
    FetchResult result;
} Attempt;

void attempt_note(Attempt *attempt, const char *format, ...) PRINTF_LIKE(2);
/* Takes the error. It comes back if it ends the attempt (the disk, a damaged mirror); any other
 * becomes trouble or a note. nullptr is accepted. */
[[nodiscard]] Error *attempt_tolerate(Attempt *attempt, Error *error);
void attempt_offer(Attempt *attempt, const Ref *ref, const char *origin, bool from_bundle);
/* The commits to tell a server about. */
Vector attempt_haves(const Attempt *attempt);
/* Adds the hint of what to run on the connected side for a bundle that fits. */
Error *attempt_suggest_bundle(const Attempt *attempt, Error *error);

/* inbox.c */
[[nodiscard]] Error *gather_from_inbox(Attempt *attempt);
[[nodiscard]] Error *gather_from_import(Attempt *attempt);
/* The paths of the files in an inbox, in order. */
[[nodiscard]] Error *inbox_list(Arena *arena, const char *folder, Vector *out_paths);

/* choose.c: sets the newest offer that passes every rule, or nullptr. */
[[nodiscard]] Error *choose_offer(Attempt *attempt, const Offer **out_offer);

/* resolve.c: answers a request that has a `revision`. */
[[nodiscard]] Error *resolve_revision(Attempt *attempt);
