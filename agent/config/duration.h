/* duration.h: spans of time as Go and Kubernetes write them: 500ms, 1m30s, 1.5h; also 2d. */
#pragma once

#include "transform/base/common.h"

/* Returns false if the text is no duration, is negative, or is more than a century. */
[[nodiscard]] bool duration_parse(const char *text, uint64_t *out_microseconds);
