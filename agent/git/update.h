/* update.h: moving a source: from its url, its inbox or one bundle, into its mirror.
 * Commits are 40 hex digits. The daemon reaches this through agent/worker/fetch.h. */
#pragma once

#include "agent/config/source.h"
#include "transform/base/vector.h"

/* Nothing here needs to outlive the call that takes it. */
typedef struct {
    const SourceConfig *source;
    const char *mirror;   /* Its folder, which is made if need be. */
    const char *accepted; /* The last commit accepted, or nullptr. */
    /* Commits stamped on the cluster, when the state was lost. A forward-only source does not go
     * behind any of them. */
    Vector stamped;
    Vector keep;  /* Commits that must stay readable, for rollback. Others may be dropped. */
    bool damaged; /* A reader met ERROR_CORRUPT: rebuild the mirror, if the source allows. */
    bool dry;     /* The mirror gets the objects, but does not record that the source has moved. */
    const int *bundle; /* An open bundle to import, in place of the url and inbox; or nullptr. */
    const char *bundle_name; /* For messages. */
    /* If set, the source does not move: the result is the commit that this text names (an id, a
     * short one, a branch or a tag), fetched and verified if need be; else ERROR_NOT_FOUND. */
    const char *revision;
    bool only_reached; /* `revision` is a commit, and counts only in the accepted one's history. */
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

/* Blocks. The result lives in the arena. */
[[nodiscard]] Error *source_update(Arena *arena, const FetchRequest *request,
                                   FetchResult *out_result);
/* Tests the url, the inbox and the keys for `verify`, and says in one line what it found. */
[[nodiscard]] Error *source_probe(Arena *arena, const SourceConfig *source, Buffer *out_summary);
