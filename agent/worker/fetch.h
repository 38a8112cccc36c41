/* fetch.h: bringing a source's mirror up to date, in a worker.
 * Workers take turns on a mirror by themselves, and renders may read it meanwhile. */
#pragma once

#include "agent/git/update.h"
#include "agent/worker/worker.h"

typedef struct Fetch Fetch;
/* Owns `error`, and borrows `result`, which is nullptr after an error. The handle is gone by now.
 * ERROR_TRANSIENT: the source is unreachable. ERROR_DENIED: it refused our credentials.
 * ERROR_INVALID: we refused what it offers (a signature, a rewind, a cut bundle).
 * ERROR_NOT_FOUND: it lacks the ref. Messages hold no credentials. */
typedef void FetchCallback(void *context, Error *error, const FetchResult *result);

/* A poll that finds nothing new writes nothing to disk. */
Fetch *fetch_start(const FetchRequest *request, FetchCallback *callback, void *context);
/* The callback is not called. nullptr is accepted. */
void fetch_cancel(Fetch *fetch);

/* For `syncctl check`: tests access to the source, and writes nothing. It blocks.
 * Appends one line that says what was found. */
[[nodiscard]] Error *fetch_check(const SourceConfig *source, Buffer *out_summary);

#define REPORT_REF_PREFIX "refs/syncd/reports/"

/* Makes the ref, in the source's repository, a lone commit that holds the text as report.json.
 * The answer is empty. Cancel it with worker_cancel(). */
Worker *fetch_push_report(const SourceConfig *source, const char *ref, const char *report,
                          WorkerCallback *callback, void *context);
/* For `syncctl fleet`; it blocks. Makes a map from the name of each ref under the prefix, without
 * the prefix, to the text of its report, which is "" if it cannot be read. */
[[nodiscard]] Error *fetch_reports(Arena *arena, const SourceConfig *source, const char *prefix,
                                   Node **out_reports);
