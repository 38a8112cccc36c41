/* report.h: what a site tells about itself, by `syncctl report` or by a push. */
#pragma once

#include "transform/tree/node.h"

enum {
    REPORT_FORMAT = 1,
    REPORT_SIZE_LIMIT = 8 << 20,
};

/* Makes {"format", "site", "version", "running", "lastRun", "apps"} from a status document, which
 * is used up. It has no time of its own, so equal states give equal reports. Each app keeps its
 * first findings, and gains a "findingCount" of them all. */
Node *report_from_status(Arena *arena, const char *site, Node *status);
/* Adds "generatedAt", just before the report leaves. */
void report_stamp(Arena *arena, Node *report);
