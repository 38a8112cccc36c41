/* comments.h: YAML output with comments, which libyaml cannot write by itself. */
#pragma once

#include "transform/tree/yaml.h"

/* Gets each node in the order of the text. Whole lines appended to `above` go before the line on
 * which the node starts, at its indentation; text appended to `beside` ends that line. */
typedef void Commenter(void *context, const Node *node, Buffer *above, Buffer *beside);

/* Like yaml_write(), with nothing folded. */
void yaml_write_commented(Buffer *out, const Node *root, unsigned flags, Commenter *commenter,
                          void *context);
/* Ends the line of each leaf with its file, line and step, and those of the earlier writers. */
void yaml_write_explained(Buffer *out, const Node *root);
