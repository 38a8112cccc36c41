/* path.h: the one language for naming fields.
 *
 *   spec.containers.[name=app].env.0.value     metadata.labels.[app.kubernetes.io/name]
 *   spec.containers.*.image                    spec.ports.[port=53,protocol=UDP]   args.[=-v]
 *
 * The JSONPath spellings mean the same: containers[*], containers.[*], containers[0],
 * data['tls.crt'], containers[?(@.name=="app")]. A map key that really is spelt that way wins.
 * The arena owns a parsed path. */
#pragma once

#include "transform/base/buffer.h"
#include "transform/base/regex.h"
#include "transform/base/vector.h"
#include "transform/tree/node.h"

typedef enum {
    PATH_KEY,
    PATH_INDEX,
    PATH_EVERY,
    PATH_MATCH, /* The items whose field `key` has `value`; with an empty key, the item itself. */
} PathStepKind;

typedef struct {
    PathStepKind kind;
    const char *key;
    const char *value;
    size_t index;
    Regex *pattern; /* Stands for `value`, under PATH_PATTERNS. */
    /* The text between two dots, which may hold `spelling_steps` steps from this one on.
     * A map that has it as a key takes it whole. nullptr on the later steps. */
    const char *spelling;
    size_t spelling_steps;
} PathStep;

typedef struct {
    const char *text;
    PathStep *steps;
    size_t count;
} Path;

enum {
    /* In [name=value], the value is an unanchored regular expression, as in the targets of
     * kustomize's replacements. */
    PATH_PATTERNS = 1 << 0,
    /* A last key with dots may lack its "]", as in all of kustomize's replacements. */
    PATH_OPEN_END = 1 << 1,
};

/* "" and "." name the root. */
[[nodiscard]] Error *path_parse(Arena *arena, const char *text, unsigned flags, Path *out_path);

/* Pushes every node that the path names, in the tree's order. The arena, or for nullptr the heap,
 * holds the vector. */
void path_find(Arena *arena, const Node *root, const Path *path, Vector *out_nodes);
/* The first of them, or nullptr. */
Node *path_find_first(const Node *root, const Path *path);
/* Like path_find(), but makes what is missing, with a null at the end. "*" makes nothing.
 * Fails on a value of the wrong kind, and on an index past the end of a list. */
[[nodiscard]] Error *path_ensure(Arena *arena, Node *root, const Path *path, const Origin *writer,
                                 Vector *out_nodes);

/* The walk behind those three, for callers that need its other forms. */
typedef struct PathWalk PathWalk;
struct PathWalk {
    Arena *arena;
    const Origin *writer;
    bool create;
    bool strict; /* A value of the wrong kind or a missing index is an error, not a miss. */
    bool single; /* [name=value] takes the first that is equal, "-" the last; "*" is wrong. */
    /* If set, gets a scalar below the root in which the path goes on, with the rest of the path. */
    Error *(*enter_scalar)(PathWalk *walk, Node *scalar, const Path *rest);
    void *context;

    Vector found;
    Vector made;       /* Those of `found` that the walk made. */
    bool met_no_items; /* A "*" met a list that is absent or empty. */
};

[[nodiscard]] Error *path_walk(PathWalk *walk, Node *root, const Path *path);

/* Append one step to a path's text, so that path_parse() reads it back. */
void path_append_key(Buffer *path, const char *key);
void path_append_index(Buffer *path, size_t index);
/* Appends where a node stands in its tree, naming list items by their `name` if they have one. */
void path_append_location(Buffer *path, const Node *node);
