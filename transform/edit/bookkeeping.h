/* bookkeeping.h: kustomize keeps what it knows of an object in the object's annotations. We keep it
 * in the Resource, and show it only where kustomize's way changes the output. */
#pragma once

#include "transform/edit/resource.h"

#define ORIGIN_ANNOTATION "config.kubernetes.io/origin"
#define TRANSFORMATIONS_ANNOTATION "alpha.config.kubernetes.io/transformations"

/* Takes in the bookkeeping that the object's annotations hold. */
void bookkeeping_read(Render *render, Resource *resource);
/* Drops it, as an edit that discards the annotations does. */
void bookkeeping_forget(Resource *resource);
/* While there is any, the annotations exist. Makes them, perhaps empty. */
void bookkeeping_make_room(Render *render, const Resource *resource, const Origin *writer);
/* Whether `field` is the object's annotations, or holds them. */
bool bookkeeping_is_in(const Resource *resource, const Node *field);
/* Adds it to a clone of the object's metadata or annotations. Returns whether there was any. */
bool bookkeeping_write(Arena *arena, const Resource *resource, Node *map, const Origin *writer);
/* Clones a field of the object, with the bookkeeping that kustomize would copy along. */
Node *bookkeeping_clone(Render *render, const Resource *resource, const Node *field,
                        const Origin *writer);
/* The values of the two annotations of `buildMetadata`, or NULL. */
const char *bookkeeping_origin(Arena *arena, const Resource *resource);
const char *bookkeeping_transformations(Arena *arena, const Resource *resource);
