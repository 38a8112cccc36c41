/* images.h: the list that `syncctl images` shows. */
#pragma once

#include "agent/view/page.h"

/* Copies the object's images into the document's "images", which stays sorted and has no repeats.
 * One that came from a secret is masked. */
void image_list_add(Arena *arena, Node *document, const Node *object);
/* One a line. */
void view_images(Page *page, const Node *document);
