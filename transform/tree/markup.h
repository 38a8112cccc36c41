/* markup.h: a YAML document that can be edited and written back with its comments, anchors, tags
 * and quotes, in the layout that kustomize gives it. */
#pragma once

#include "transform/base/buffer.h"
#include "transform/tree/node.h"
#include "transform/tree/remarks.h"

/* How one node was written. An alias stands in the tree as an empty map, and "<<" as a key like
 * any other. Edits may change a node's content and add children, but not remove or move them. */
typedef struct Markup {
    Node *node;
    struct Markup *key;
    Vector children; /* Of Markup, in the order of the node's. */
    const char *anchor;
    const char *alias;
    const char *tag;
    bool is_scalar;
    Comments comments;
} Markup;

typedef struct {
    const char *file; /* That of the origins of the nodes that no edit has written. */
    Markup *root;     /* nullptr if the text is empty. */
    Comments comments;
    bool has_more; /* The text goes on after this document. */
} MarkupDocument;

/* Reads the first document. Scalars are as YAML_AS_WRITTEN leaves them. */
[[nodiscard]] Error *markup_read(Arena *arena, const char *file, const char *text, size_t length,
                                 MarkupDocument *out_document);
/* Fails if an edit has reached below an alias. */
[[nodiscard]] Error *markup_write(Buffer *out, const MarkupDocument *document);
