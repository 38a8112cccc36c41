/* bookkeeping.h: kustomize keeps what it knows of an object in the object's annotations. We keep it
 * in the Resource, and show it only where kustomize's way changes the output. */
#pragma once

#include "transform/edit/resource.h"

#define ORIGIN_ANNOTATION "config.kubernetes.io/origin"
#define TRANSFORMATIONS_ANNOTATION "alpha.config.kubernetes.io/transformations"

/* Takes in the bookkeeping that the object's annotations hold. */
void bookkeeping_read(Render *render, Resource *resource);
/* An edit of the annotation that asks for a hash overrules what was taken in. */
bool bookkeeping_needs_hash(const Resource *resource);
/* Drops it, as an edit that discards the annotations does. */
void bookkeeping_forget(Resource *resource);
/* While there is any, the annotations exist. Makes them, perhaps empty. */
void bookkeeping_make_room(Render *render, const Resource *resource, const Origin *writer);
/* Whether `field` is the object's annotations, or holds them. */
bool bookkeeping_is_in(const Resource *resource, const Node *field);
/* A new map, in the order in which one step of kustomize's would add them. */
Node *bookkeeping_as_annotations(Arena *arena, const Resource *resource);
/* Clones a field of the object, with the bookkeeping that kustomize would copy along. */
Node *bookkeeping_clone(Render *render, const Resource *resource, const Node *field,
                        const Origin *writer);
/* The values of the two annotations of `buildMetadata`, or nullptr. */
const char *bookkeeping_origin(Arena *arena, const Resource *resource);
const char *bookkeeping_transformations(Arena *arena, const Resource *resource);
