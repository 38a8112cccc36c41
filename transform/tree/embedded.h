/* embedded.h: JSON or YAML that is held in a string, such as a file in a ConfigMap. */
#pragma once

#include "transform/tree/markup.h"

/* Parses a scalar's text. Fails if there is nothing in it. */
[[nodiscard]] Error *embedded_read(Arena *arena, const Node *scalar, MarkupDocument *out_document);
/* Writes the edited document back as kustomize does: JSON with sorted keys, and YAML with its
 * markup. A failure leaves the string as it was. */
[[nodiscard]] Error *embedded_write(Arena *arena, Node *string, const MarkupDocument *document,
                                    const Origin *writer);
