/* block_scalar.h: text under "|" or ">", as kustomize prints it between its steps. That differs
 * from libyaml: a tab may stand in a block, and a folded one can gain or lose blank lines. */
#pragma once

#include "transform/base/buffer.h"
#include "transform/tree/node.h"

/* Whether the scalar asks for a block, and its text can stand in one. */
bool block_scalar_applies(const Node *scalar);
/* Appends the indicators, such as ">-". */
void block_scalar_write_header(Buffer *out, const Node *scalar);
/* Appends the lines that follow the header's. The last one may lack its line break. */
void block_scalar_write_lines(Buffer *out, const Node *scalar, int indent);
