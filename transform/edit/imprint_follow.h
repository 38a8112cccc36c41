/* imprint_follow.h: the tree of an imprint, and how it catches up with its object's. */
#pragma once

#include "transform/tree/markup.h"

/* Where and how a node was read. All zero for one that a step made. */
typedef struct {
    uint32_t line;
    uint32_t column;
    uint8_t style; /* Counts for keys only; a value has its node's. */
    Comments comments;
    const char *null_text; /* A null that is turned into a map or a list keeps its text. */
} Marks;

typedef struct {
    const Node *node;
    Node *seen; /* A shallow copy of the node as it last was, if it is not new. */
    Marks key;
    Marks value;
    Vector children; /* Of Imprint, in kustomize's order. */
    size_t settled;  /* How many of them are older than the last event. */
    bool had_children;
} Imprint;

typedef struct ObjectImprint {
    Imprint root;
    Node *internal;       /* The annotations that hold kustomize's bookkeeping. */
    const char *obstacle; /* What was met that cannot be followed. */
} ObjectImprint;

typedef enum {
    IMPRINT_READ,  /* All of the object is as in the source. */
    IMPRINT_MERGE, /* What was written came from the source. New fields are added in order. */
    IMPRINT_SET,   /* What was written was made anew, unless the source has it. */
    IMPRINT_COPY,  /* Of a scalar that was written, only the text changed. */
} ImprintEvent;

/* `source` may be nullptr. */
void imprint_follow(Arena *arena, ObjectImprint *object, ImprintEvent event, const Markup *source);
void imprint_add(Arena *arena, Imprint *parent, const Node *node);
/* Puts the fields of a map in order, from the one at `first` on. */
void imprint_sort_from(Imprint *map, size_t first);
