/* checklist.h: the results of `syncctl check`, as they come in. The document is
 * {"ok", "checks": [{"name", "result": "ok", "warning" or "failed", "message"}]}. */
#pragma once

#include "agent/config/config.h"

typedef struct {
    Arena *arena;
    Node *document;
    bool prints; /* Show each result at once, as the next check may be slow. */
} Checklist;

Checklist checklist_new(Arena *arena, bool prints);
void checklist_pass(Checklist *list, const char *name, const char *format, ...) PRINTF_LIKE(3);
void checklist_warn(Checklist *list, const char *name, const char *format, ...) PRINTF_LIKE(3);
/* Takes over `error`. */
void checklist_fail(Checklist *list, const char *name, Error *error);

/* The checks that need no network: clock, state folder, credentials and programs. */
void check_host(Checklist *list, const Config *config);
