/* findings.h: what syncd has to say about an app, an object or a leaf. */
#pragma once

#include "store/store.h"
#include "transform/base/vector.h"
#include "transform/tree/node.h"

typedef enum {
    FINDING_DROPPED,
    FINDING_CONFLICT,
    FINDING_CONTESTED,
    FINDING_HELD_PRUNE,
    FINDING_DRIFT,
    FINDING_SOURCE_MISSING, /* A mapping's source object or field. */
    FINDING_FOREIGN,
    FINDING_LEFTOVER,
    FINDING_YIELDED,
    FINDING_SOURCE_UNREACHABLE,
    FINDING_NOTE, /* About an expanded app's documents. */
    FINDING_TYPE_COUNT,
} FindingType;

/* A set of types. */
#define FINDING_BIT(type) (1U << (type))
/* These make an app OutOfSync; the others only inform. */
#define FINDINGS_OUT_OF_SYNC (FINDING_BIT(FINDING_FOREIGN) - 1)

typedef struct {
    FindingType type;
    const char *object; /* "Deployment/shop/web". All but the message may be nullptr. */
    const char *path;
    const char *message;
    const char *file;
    uint32_t line;
} Finding;

const char *finding_type_name(FindingType type);
/* Appends {"type", "object", "path", "message", "file"?, "line"?} to a list. */
void finding_append_to(Arena *arena, Node *list, const Finding *finding);
unsigned findings_types(const Vector *findings);
/* 0 for none. Equal digests spare the disk a write. */
uint64_t findings_digest(const Vector *findings);

enum {
    FINDINGS_OF_APP = 0,         /* In place of an object's id: those about the app as a whole. */
    FINDINGS_OF_EVERYTHING = -1, /* For reading: all that the app has. */
};

void store_replace_findings(Store *store, const char *app, int64_t object, const Vector *findings);
/* Gives a Vector of Finding. */
Vector store_findings(Store *store, Arena *arena, const char *app, int64_t object);
