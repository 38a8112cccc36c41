/* summary.h: many sites' reports, boiled down to a row each.
 * Reports are untrusted: any text is accepted, and only short pieces of it are kept. */
#pragma once

#include "transform/base/vector.h"
#include "transform/tree/node.h"

/* Set `arena`, which owns everything; the rest starts as zero. */
typedef struct {
    Arena *arena;
    Vector sites;
} FleetSummary;

/* `from` is the file or ref. Text that is no report gets a row in the state "Unreadable". */
void fleet_add_report(FleetSummary *fleet, const char *from, const char *text, size_t length);
/* Takes over `error`. */
void fleet_add_unreadable(FleetSummary *fleet, const char *from, Error *error);

/* {"sites": [{"site", "from", "state", "revision", "findings", "generatedAt", "message", "running",
 *   "apps": [{"name", "state", "revision", "findings"}]}]}, worst first.
 * A site's state, revision and message are those of its worst app. "findings" are counts. */
Node *fleet_document(FleetSummary *fleet);
