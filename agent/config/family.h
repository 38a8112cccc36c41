/* family.h: the apps and sources that an app with `expand` leads to, at any depth.
 * It is worked out afresh from the documents that the apps' last renders have given. */
#pragma once

#include "agent/config/flux.h"

typedef struct {
    AppConfig config;
    const char *refusal; /* Why it cannot run, or nullptr. */
    /* Its GitRepository; nullptr if it is on the source of the root. */
    const FluxSource *source;
    /* The full name of its sourceRef, if no document defines that. */
    const char *undefined_source;
    /* An app that has not been rendered yet still may. */
    bool source_in_doubt;
} FamilyMember;

typedef struct {
    const char *app;
    const char *text;
} FamilyNote;

/* It borrows from the root and the documents. */
typedef struct {
    Vector members; /* FamilyMember; each comes after its parent. */
    Vector notes;   /* FamilyNote */
} Family;

typedef struct {
    const AppConfig *root;
    const SourceConfig *source; /* The root's. */
    /* An app's documents, or nullptr if it has not been rendered. */
    const Vector *(*documents_of)(void *context, const char *app);
    void *context;
} FamilyQuery;

Family family_resolve(Arena *arena, const FamilyQuery *query);
