/* mapping_preview.h: for a diff, the ResourceSyncs that a render would add, change or remove. */
#pragma once

#include "agent/daemon/diff/comparison.h"

typedef struct MappingPreview MappingPreview;

/* One for each mapping of the parent that `documents` would not leave as it runs now.
 * The arena holds the vector; the caller frees each item, before any cluster is freed. */
Vector mapping_previews(Arena *arena, const App *parent, const Vector *documents);
/* Free its comparison first. nullptr is accepted. */
void mapping_preview_free(MappingPreview *preview);

/* The name of the mapping's app. */
const char *mapping_preview_name(const MappingPreview *preview);
/* As comparison_start(). */
Comparison *mapping_preview_compare(MappingPreview *preview, RenderOrder order, Arena *arena,
                                    Node *entry);
