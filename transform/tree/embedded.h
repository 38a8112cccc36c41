/* embedded.h: JSON or YAML that is held in a string, such as a file in a ConfigMap. */
#pragma once

#include "transform/tree/node.h"

/* Parses the string, with YAML_AS_WRITTEN. */
MUST_CHECK Error *embedded_read(Arena *arena, const Node *string, Node **out_document);
/* Writes the edited document back as kustomize does: JSON with sorted keys, and YAML with its
 * order, quotes and comments. */
MUST_CHECK Error *embedded_write(Arena *arena, Node *string, Node *document, const Origin *writer);
