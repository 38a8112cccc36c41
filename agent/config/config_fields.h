/* config_fields.h: the keys of the configuration file. */
#pragma once

#include "agent/config/config.h"
#include "agent/config/field.h"

/* Describes a Config. */
extern const Field config_fields[];
/* Describes a SourceRef. */
extern const Field source_ref_fields[];

/* Makes a git URL that is a relative path absolute, and returns any other as it is. */
const char *reading_git_url(const Reading *reading, const char *url);
