/* scalar.h: what an unquoted YAML scalar means, by the rules of Go's YAML libraries. */
#pragma once

#include "transform/tree/node.h"

/* The bits of Node.style. yaml_resolve() acts on them and clears them. */
enum {
    STYLE_QUOTED = 1 << 0, /* Written in quotes or as a block: a string, whatever its kind. */
    STYLE_FLOW = 1 << 1,   /* A map or list in brackets. */
    STYLE_UNTYPED =
        1 << 2, /* It has no tag. A string's text will decide its kind, unless quoted. */
    STYLE_TIMESTAMP = 1 << 3,    /* A string that was an unquoted date. */
    STYLE_REPEATED_KEY = 1 << 4, /* Its key occurs again, where its origin points. */
    STYLE_ODD_KEY = 1 << 5,      /* Its key is a number, a boolean or null. */
    STYLE_BLOCK = 1 << 6,        /* Quoted as a block. */
    STYLE_SOFT = 1 << 7,         /* Single quotes rather than double, or a folded block. */
    STYLE_QUOTING = STYLE_QUOTED | STYLE_SOFT | STYLE_BLOCK,
    STYLE_OF_KEY = STYLE_REPEATED_KEY | STYLE_ODD_KEY,
};

enum {
    SCALAR_TEXT_SIZE = 48,
};

#define SCALAR_TAG(name) "tag:yaml.org,2002:" name
#define NEXT_LINE "\xC2\x85" /* U+0085, which YAML counts as a line break. */

/* The kind of unquoted text. Dates count as strings. */
NodeKind scalar_kind(const char *text, bool yaml_1_1_booleans);
/* Gives a node with unquoted text its kind, and STYLE_TIMESTAMP if it is a date. */
void scalar_type_as_written(Node *node, bool yaml_1_1_booleans);
/* For text that is a boolean in either version of YAML. */
bool scalar_is_true(const char *text);
/* Writes a number as Go's JSON encoder would, and returns its kind there, since 1.0 becomes 1.
 * Returns NODE_NULL for infinity and NaN. */
NodeKind scalar_number_to_json(const char *text, char out[SCALAR_TEXT_SIZE]);
/* Writes a float as Go's YAML encoder would. */
void scalar_float_to_yaml(const char *text, char out[SCALAR_TEXT_SIZE]);
/* Whether the text is a date or a time. If so, `out` has it in RFC 3339's form. */
bool scalar_timestamp(const char *text, char out[SCALAR_TEXT_SIZE]);
/* Whether a reader of YAML 1.1 would take the unquoted text for something other than a string. */
bool scalar_needs_quotes(const char *text);
/* Whether a writer would leave a string without quotes of any kind. */
bool scalar_can_be_plain(const char *text, size_t length);
/* The tag of a scalar's kind, or nullptr for a string that is not a date. */
const char *scalar_tag(const Node *node);
/* Gives a string the kind that its tag, such as !!int, asks for. Other tags are ignored. */
[[nodiscard]] Error *scalar_apply_tag(Arena *arena, Node *node, const char *tag);
