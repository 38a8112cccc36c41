/* unit.h: cmocka, and what several unit tests need. Each helper fails the test on an error. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "transform/tree/node.h"

/* These two free the error. */
void assert_succeeds(Error *error);
void assert_fails(Error *error, ErrorKind kind, const char *part_of_message);

/* One YAML document, whose origins name "test.yaml". */
Node *tree_of(Arena *arena, const char *yaml);
/* Compares with a YAML document, whatever the order of keys. */
void assert_tree(const Node *actual, const char *expected_yaml);
