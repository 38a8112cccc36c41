/* reports.h: sites' reports, kept in a repository as refs of one commit with one file. It blocks.
 * Each commit has no parent, so a report replaces the one before and history does not grow. */
#pragma once

#include "agent/config/source.h"

[[nodiscard]] Error *report_push(Arena *arena, const SourceConfig *source, const char *ref,
                                 const char *report);
/* Makes a map from the name of each ref under the prefix, without the prefix, to its report, which
 * is
 * "" if it cannot be read. */
[[nodiscard]] Error *reports_fetch(Arena *arena, const SourceConfig *source, const char *prefix,
                                   Node **out_reports);
