/* pointer.h: JSON pointers (RFC 6901), as patches and Flux's ignore rules spell paths. */
#pragma once

#include "transform/tree/path.h"

/* One step of a pointer, with ~0 and ~1 undone. */
char *pointer_unescape(Arena *arena, const char *text, size_t length);
/* `pointer` starts with "/". */
Path pointer_as_path(Arena *arena, const char *pointer);
void pointer_append_key(Buffer *out, const char *key);
/* Appends where a node stands in its tree. */
void pointer_append(Buffer *out, const Node *node);
