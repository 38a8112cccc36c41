/* explain.h: YAML output that says where each value came from. */
#pragma once

#include "transform/tree/yaml.h"

/* Like yaml_write(), with nothing folded. Ends the line of each leaf with its file, line and step,
 * and those of the earlier writers. */
void yaml_write_explained(Buffer *out, const Node *root);
