/* imprint.h: the name suffix of an object that is no ConfigMap or Secret hashes the nodes of
 * kustomize's parser, with their order, lines, quotes and comments. An imprint is kept beside such
 * an object, and follows its edits to tell what those nodes would be.
 * These functions do nothing unless the render keeps imprints. */
#pragma once

#include "transform/base/buffer.h"
#include "transform/edit/resource.h"

/* Keeps the text of a document, which may turn out to be such an object or a patch for one. */
void imprint_keep_text(Render *render, const Node *document, const char *text, size_t length);

/* Each of these is called after the event that it names. */
void imprint_loaded(Render *render, Resource *resource);
void imprint_generated(Render *render, Resource *resource);
void imprint_edited(Render *render, Resource *resource);
void imprint_copied_to(Render *render, Resource *resource);
void imprint_merged(Render *render, Resource *resource, const Node *patch, unsigned patch_flags);
void imprint_json_patched(Render *render, Resource *resource);
void imprint_annotations_remade(Render *render, Resource *resource);
/* Notes something that an imprint cannot follow. */
void imprint_obstruct(Resource *resource, const char *obstacle);

/* Appends the JSON that kustomize hashes. Fails if there was an obstacle. */
[[nodiscard]] Error *imprint_write(Buffer *out, const Resource *resource);
