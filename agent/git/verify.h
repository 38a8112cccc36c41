/* verify.h: SSH and OpenPGP signatures, checked by ssh-keygen and gpgv. */
#pragma once

#include "agent/git/mirror.h"
#include "agent/git/refs.h"

/* Succeeds if the source has no `verify`, or if one of its keys signed the commit, or the tag
 * through which `ref` leads to it. Else ERROR_INVALID. */
[[nodiscard]] Error *verify_signature(Mirror *mirror, const SourceConfig *source, const Ref *ref,
                                      const char *commit);
/* Checks that the keys can be read, and that the programs for them are installed. */
[[nodiscard]] Error *verify_check_keys(const SourceConfig *source);
