/* words.h: the phrases and colours that several views share. The page owns the strings. */
#pragma once

#include "agent/view/page.h"

Style state_style(const char *state);

/* "4f2a9c1" */
const char *short_revision(Page *page, const char *revision);
/* "base/web.yaml:7" from a map's "file" and "line"; "" without a file. */
const char *place_of(Page *page, const Node *map);
/* "1 object" or "3 objects" */
const char *counted(Page *page, size_t count, const char *noun);
/* "45s", "12m", "3h" or "20d" */
const char *short_span(Page *page, uint64_t seconds);
/* "12m ago" or "in 2h" from an RFC 3339 time in UTC, or Unix seconds; "" for anything else. */
const char *relative_time(Page *page, const Node *time);

/* Its type, object and path on one line, and its message below. */
void write_finding(Page *page, size_t indent, const Node *finding);
