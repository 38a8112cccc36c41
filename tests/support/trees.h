/* trees.h: YAML in and JSON out, for tables of test cases. Each fails the test on bad input. */
#pragma once

#include "transform/tree/node.h"

/* Origins name the file "test.yaml". */
Node *tree_from_yaml(Arena *arena, const char *yaml);
/* `name` says which case failed. */
void assert_tree_is(const char *name, const Node *actual, const char *expected_yaml);
/* Frees the error. An `expected` of NULL asks for success. */
void assert_error_has(const char *name, Error *error, const char *expected);
