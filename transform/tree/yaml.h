/* yaml.h: trees to and from YAML, on libyaml. */
#pragma once

#include "transform/base/buffer.h"
#include "transform/base/vector.h"
#include "transform/tree/node.h"

enum {
    YAML_DEPTH_LIMIT = 200,
};

enum {
    /* yes, no, on, off, y and n are booleans, as they are for Kubernetes' own tools. */
    YAML_1_1_BOOLEANS = 1 << 0,
    /* A repeated key is no error: the last one wins. */
    YAML_LAST_KEY_WINS = 1 << 1,
    /* Reads as kustomize reads manifests: scalars keep their spelling, and repeated or
     * numeric keys are only marked, until yaml_resolve(). */
    YAML_AS_WRITTEN = 1 << 2,
    /* Whatever follows the first document is not read. */
    YAML_FIRST_DOCUMENT = 1 << 3,
};

/* Pushes each document that is not empty; the arena holds the trees and the vector.
 * Aliases and "<<" are expanded. Scalars are in JSON's form, unless YAML_AS_WRITTEN is given.
 * Origins name `file`, which is borrowed, and the step "resources". A map's value is located
 * at its key. Errors start with file, line and column, and quote no value. */
[[nodiscard]] Error *yaml_parse(Arena *arena, const char *file, const char *text, size_t length,
                                unsigned flags, Vector *out_documents);
/* For a text of one document. An empty text gives a null node. */
[[nodiscard]] Error *yaml_parse_one(Arena *arena, const char *file, const char *text, size_t length,
                                    unsigned flags, Node **out_root);
/* For YAML inside a string of another file: origins take the file and step of `start`,
 * and count their lines from its line. */
[[nodiscard]] Error *yaml_parse_at(Arena *arena, const Origin *start, const char *text,
                                   size_t length, unsigned flags, Vector *out_documents);

/* kustomize converts by printing and reading again, which changes or refuses a few strings. */
typedef enum {
    RESOLVE_ONLY,
    RESOLVE_AS_JSON,   /* As on its way to JSON. */
    RESOLVE_AS_OUTPUT, /* And from there back to YAML. */
} ResolveWay;

/* Brings a tree read with YAML_AS_WRITTEN into JSON's form, in place: 0x1F becomes 31, and an
 * unquoted date a full timestamp. Refuses what JSON cannot hold. */
[[nodiscard]] Error *yaml_resolve(Arena *arena, Node *node, ResolveWay way);

enum {
    YAML_KEEP_ORDER = 1 << 0, /* Keys in the tree's order. The default is kustomize's. */
    YAML_NO_FOLDING = 1 << 1, /* Long text stays on one line. */
    YAML_KEEP_STYLE = 1 << 2, /* For a tree read with YAML_AS_WRITTEN: quotes and brackets stay. */
};

/* Appends one document, with no "---", as kustomize would print it. The tree must be in JSON's
 * form. Bytes that are not UTF-8 become U+FFFD. */
void yaml_write(Buffer *out, const Node *node, unsigned flags);
