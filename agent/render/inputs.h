/* inputs.h: a record of all that a render has looked at in a commit, misses included.
 * A commit that gives the same answers gives the same render. */
#pragma once

#include "transform/base/pack.h"
#include "transform/base/source.h"

/* A view of `tree`, from agent/git/tree.h, that appends to `record`. Both must outlive it. */
Source *inputs_record(Source *tree, Buffer *record);
/* Whether `tree` answers as the recorded one did. An empty record matches nothing, and neither
 * does a tree that cannot be read. */
bool inputs_match(Source *tree, Bytes record);
