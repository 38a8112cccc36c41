/* bundle_header.h: the text at the start of a file that `git bundle create` wrote. */
#pragma once

#include "agent/git/refs.h"

typedef struct {
    Vector prerequisites; /* Commits that the receiver must have. */
    Vector refs;          /* Of Ref. */
    size_t length;        /* The pack starts here. */
} BundleHeader;

/* Whether the bytes start as a bundle does. */
bool bundle_has_signature(const char *bytes, size_t length);
/* The result lives in the arena. ERROR_TRANSIENT means that the bytes end before the header. */
[[nodiscard]] Error *bundle_header_parse(Arena *arena, const char *bytes, size_t length,
                                         BundleHeader *out_header);
