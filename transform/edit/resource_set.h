/* resource_set.h: the objects that a kustomization has gathered, found through indexes.
 * Start one as {.render = render}. The render's arena owns it. */
#pragma once

#include "transform/edit/resource.h"

typedef enum {
    INDEX_BY_PLACE, /* Scope and name. */
    INDEX_BY_NAME,
    INDEX_BY_LABEL,
    INDEX_BY_KIND,
    INDEX_COUNT,
} ResourceIndex;

typedef struct {
    Render *render;
    Vector items;
    Vector renamed; /* Since they were last checked for duplicates. */
    bool has_removed;
    Map indexes[INDEX_COUNT]; /* Each is built when first needed. */
} ResourceSet;

/* What is known of the objects sought. nullptr and "" mean unknown. */
typedef struct {
    const char *name;
    const char *scope;
    const char *kind;
    const char *label; /* "key=value" */
} ResourceClue;

/* The resources in order. The vector is valid until one is added. */
const Vector *resource_set_all(ResourceSet *set);
/* Fails if another has the same identity. */
[[nodiscard]] Error *resource_set_add(ResourceSet *set, Resource *resource);
void resource_set_remove(ResourceSet *set, Resource *resource);
/* Must follow every edit. */
void resource_set_edited(ResourceSet *set, Resource *resource);
[[nodiscard]] Error *resource_set_check_unique(ResourceSet *set, const Resource *resource);
/* The same for each resource whose identity an edit has changed. */
[[nodiscard]] Error *resource_set_check_renamed(ResourceSet *set);

/* Pushes, onto a vector on the heap, every resource that the clue fits now or did earlier,
 * and perhaps others. */
void resource_set_candidates(ResourceSet *set, ResourceClue clue, Vector *out);
/* Finds the one resource that has or had this identity, or nullptr. Several are an error. */
[[nodiscard]] Error *resource_set_find(ResourceSet *set, const ResourceId *id, const Origin *asker,
                                       Resource **out_resource);
/* "Did you mean ...?" for an identity that nothing has, or nullptr. An empty kind is any. */
const char *resource_set_suggest(ResourceSet *set, const ResourceId *id);
/* Adds that suggestion to an error. */
Error *resource_set_hint(ResourceSet *set, const ResourceId *id, Error *error);
/* Adds a line that names a resource and its place to an error. Passes nullptr through. */
Error *resource_hint(Render *render, const char *lead, const Resource *resource, Error *error);
