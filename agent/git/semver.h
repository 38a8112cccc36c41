/* semver.h: versions and ranges, in the dialect of Flux and Helm.
 * A range is alternatives joined by "||", each a list of "1.2.x", "~1.2", "^1.2.3", ">=1 <2",
 * "!=1.4.0" or "1.2 - 1.4". A pre-release matches only an alternative that names one. */
#pragma once

#include "transform/base/error.h"

[[nodiscard]] Error *semver_range_check(const char *range);
/* False for text that is no version. A leading "v" and missing parts are accepted. */
bool semver_matches(const char *range, const char *version);
/* Whether the range plainly allows one major version only, as "1.x" and "^2.3" do. */
bool semver_range_major(const char *range, unsigned long long *out_major);
/* Orders two versions, as strcmp() does. */
int semver_compare(const char *left, const char *right);
