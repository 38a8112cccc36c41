/* others.h: the fields of a live object that an app does not declare, and the JSON patches that
 * take an object over or remove such fields. Pair the fields first (fields.h). */
#pragma once

#include "agent/plan/live.h"

/* Gives the Places of the undeclared fields that someone in `set` owns, in order, but for status
 * and bookkeeping. With `chosen_only`, also without defaults and injected fields. */
Vector others_fields(Live *live, Managers set, bool chosen_only);

/* A JSON patch that fails if the object has changed since it was read. */
Node *patch_new(const Live *live);
/* `value` is nullptr for "remove". */
void patch_add(Arena *arena, Node *patch, const char *operation, const Node *target, Node *value);

/* Adds what moves the declared fields away from earlier deployers, and changes no value but the
 * last-applied annotation. Returns false if there is nothing to take. */
bool patch_take_over(Live *live, Node *patch);
/* Adds the removal of these Places, each with the list item or map that `set` made for it. */
void patch_remove(const Live *live, Node *patch, const Vector *places, Managers set);
