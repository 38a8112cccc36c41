/* results.h: what sops and helm answered, by a digest of what they were asked, so that the next
 * render need not run them again. {} is empty. It holds secrets, and never goes to disk. */
#pragma once

#include "transform/base/digest.h"
#include "transform/base/pack.h"

typedef struct {
    Bytes earlier; /* The `kept` of the last render. */
    Buffer kept;   /* What this render has used. The owner clears it. */
} Results;

/* Appends the answer to `out`, and keeps it. Returns false if there is none. */
bool results_find(Results *results, const Sha256 *question, Buffer *out);
void results_keep(Results *results, const Sha256 *question, Bytes answer);
