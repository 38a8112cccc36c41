/* fetch.h: bringing a source's mirror up to date, in a worker.
 * Workers take turns on a mirror by themselves, and renders may read it meanwhile.
 * Commits are 40 hex digits. */
#pragma once

#include "agent/config/source.h"
#include "agent/worker/worker.h"
#include "transform/base/vector.h"

/* Nothing here needs to outlive the call that takes it. */
typedef struct {
    const SourceConfig *source;
    const char *mirror;   /* Its folder, which is made when there is something to put in it. */
    const char *accepted; /* The last commit accepted, or NULL. */
    /* Commits stamped on the cluster, when the state was lost. A forward-only source does not go
     * behind any of them. */
    Vector stamped;
    Vector keep;       /* Commits that must stay readable, for rollback. Others may be dropped. */
    bool damaged;      /* A reader met ERROR_CORRUPT: rebuild the mirror, if the source allows. */
    const int *bundle; /* An open bundle to import, in place of the url and inbox; or NULL. */
    const char *bundle_name; /* For messages. */
    /* If set, the source does not move: the result is the commit that this text names (an id, a
     * short one, a branch or a tag), fetched and verified if need be; else ERROR_NOT_FOUND. */
    const char *revision;
} FetchRequest;

typedef struct {
    const char *commit; /* Complete in the mirror, and verified. It may be the accepted one. */
    const char *subject;
    const char *ref; /* What led to it, such as refs/tags/v1.2.0; may be "". */
    /* Strings for status: a bundle that lacks a prerequisite, a url that is down while the inbox
     * works, a submodule that could not be fetched. */
    Vector notes;
    bool rebuilt; /* The mirror was damaged and is whole again. */
    uint64_t bytes_received;
} FetchResult;

typedef struct Fetch Fetch;
/* Owns `error`, and borrows `result`, which is NULL after an error. The handle is gone by now.
 * ERROR_TRANSIENT: the source is unreachable. ERROR_DENIED: it refused our credentials.
 * ERROR_INVALID: we refused what it offers (a signature, a rewind, a cut bundle).
 * ERROR_NOT_FOUND: it lacks the ref. Messages hold no credentials. */
typedef void FetchCallback(void *context, Error *error, const FetchResult *result);

/* A poll that finds nothing new writes nothing to disk. */
Fetch *fetch_start(const FetchRequest *request, FetchCallback *callback, void *context);
/* The callback is not called. NULL is accepted. */
void fetch_cancel(Fetch *fetch);

/* For `syncctl check`: tests access to the source, and writes nothing. It blocks.
 * Appends one line that says what was found. */
MUST_CHECK Error *fetch_check(const SourceConfig *source, Buffer *out_summary);
