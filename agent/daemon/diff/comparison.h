/* comparison.h: one app's part of a diff. It asks the planner as a sync would, and writes nothing.
 */
#pragma once

#include "agent/daemon/app.h"

typedef struct Comparison Comparison;

/* Borrows the order's strings and the arena. In the end it fills in "objects" and "findings" of
 * `entry`, an item of the DIFF document's "apps", or else its "error". */
Comparison *comparison_start(App *app, const RenderOrder *order, Arena *arena, Node *entry);
/* Call it in each review. Returns true once the entry is complete. */
bool comparison_advance(Comparison *comparison);
/* The Flux and sinker documents of its render, or nullptr if it has none to show. */
const Vector *comparison_documents(const Comparison *comparison);
/* nullptr is accepted. */
void comparison_free(Comparison *comparison);
