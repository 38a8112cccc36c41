/* refs.h: lists of refs, and choosing among them. Results live in the arena. */
#pragma once

#include "agent/config/source.h"
#include "transform/base/vector.h"

enum {
    ID_LENGTH = 40,
    SHORTEST_ID = 4,
};

#define NULL_ID "0000000000000000000000000000000000000000"
#define BRANCH_PREFIX "refs/heads/"
#define TAG_PREFIX "refs/tags/"

typedef struct {
    const char *name;
    const char *id; /* Of a commit or an annotated tag. */
} Ref;

/* Whether the text is an object id, or one that was shortened to no fewer than `shortest`. */
bool is_object_id(const char *text, size_t shortest);
/* Follows git's rules for the name of a branch or tag. */
bool ref_name_is_valid(const char *name);
/* Reads "<id> <name>", ignoring what follows a further space. nullptr if it is malformed. */
Ref *ref_parse(Arena *arena, const char *line, size_t length);
Ref *ref_new(Arena *arena, const char *name, const char *id);

/* A pattern is a full name, or a prefix followed by "*". The list ends with nullptr. */
bool ref_matches(const char *name, const char *const *patterns);
const Ref *refs_find(const Vector *refs, const char *name);

/* Narrow patterns that cover what `wanted` follows, leaving its `commit` aside. */
const char *const *ref_patterns(Arena *arena, const SourceRef *wanted);
/* Whether `wanted` names nothing, and so follows the remote's HEAD. */
bool ref_is_default(const SourceRef *wanted);
/* The one of `refs` that `wanted` follows, or nullptr. */
const Ref *refs_choose(Arena *arena, const Vector *refs, const SourceRef *wanted);
/* Such as "branch main". */
const char *ref_describe(Arena *arena, const SourceRef *wanted);
