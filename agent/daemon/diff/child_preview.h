/* child_preview.h: for a diff, the child apps that a render would add, redefine or remove. */
#pragma once

#include "agent/daemon/diff/comparison.h"

typedef struct ChildPreview ChildPreview;

/* One for each child of `parent` that would not stay as it runs now. `renders` maps the names of
 * the apps compared so far to their documents; `documents` are the parent's, and are added to it.
 * The arena holds it all. End each preview before an app's definition, source or cluster goes. */
Vector child_previews(Arena *arena, Daemon *daemon, Map *renders, const char *parent,
                      const Vector *documents);
/* Free its comparison first. nullptr is accepted. */
void child_preview_end(ChildPreview *preview);

const char *child_preview_name(const ChildPreview *preview);
/* Why it cannot be compared, or nullptr. */
const char *child_preview_obstacle(const ChildPreview *preview);
GitSource *child_preview_source(const ChildPreview *preview);
/* As comparison_start(). */
Comparison *child_preview_compare(ChildPreview *preview, RenderOrder order, Arena *arena,
                                  Node *entry);
