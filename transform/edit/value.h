/* value.h: writing scalars into a tree read with YAML_AS_WRITTEN, by kustomize's rules.
 * A field keeps its quoting, so "1" overwritten with 2 is the string "2". */
#pragma once

#include "transform/tree/node.h"
#include "transform/tree/scalar.h"

/* Overwrites a scalar with one of the given kind. Its origin and secrecy are those of `cause`,
 * the node that asked for the edit. */
void value_set(Arena *arena, Node *node, NodeKind kind, const char *text, const Node *cause);
/* The same, for text that will be read as if the author had typed it there. */
void value_set_untyped(Arena *arena, Node *node, const char *text, const Node *cause);
/* Lets a scalar's text decide its kind from now on, unless it is quoted. */
void value_untype(Node *scalar);
/* Returns the field under `key`, adding a null if there is none. */
Node *value_field(Arena *arena, Node *map, const char *key, const Origin *writer);
/* Quotes a new string that YAML 1.1 would misread. */
void value_quote_if_needed(Node *string);
/* The same for a value of a generated ConfigMap or Secret, where several lines make a block. */
void value_style_as_data(Node *string);
/* The fields that one label or annotation was added as, in one object. */
typedef struct {
    Node *first;
    uint8_t quoting; /* Theirs is that of the last field that the pair overwrote. */
} Twins;

/* Sets each of `pairs`, a map of scalars, as a string in `map`. `twins` is nullptr, or has a slot
 * for each pair; the fields that calls with the same slots add then become twins. */
[[nodiscard]] Error *value_put_strings(Arena *arena, Node *map, const Node *pairs, Twins *twins);
/* Where one label or annotation is added to several maps of an object, kustomize puts the same
 * node in all of them, so a later write to one changes the rest. Repositories have selectors that
 * depend on it. This passes a write on to those twins; value_set() does so by itself. */
void value_share(Arena *arena, const Node *node);
void value_unshare(Node *node);
/* Turns every value of a map into the string that was written for it. */
void value_stringify_map(Arena *arena, Node *map);
/* Not for an unquoted date. */
bool value_is_string(const Node *node);
/* The text of a scalar as it was written, null included; "" for anything else. */
const char *value_text(const Node *node);
/* An error at the node, which names its path: "spec.selector must be a map". */
Error *value_expected(const Node *node, const char *what);
