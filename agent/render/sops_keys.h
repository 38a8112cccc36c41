/* sops_keys.h: taking every key but age's out of an encrypted file. */
#pragma once

#include "transform/base/buffer.h"
#include "transform/tree/node.h"

/* A new `sops` section with the age keys of `section`, and its rules for what is encrypted. */
[[nodiscard]] Error *sops_keys_vet_section(Arena *arena, const Node *section, Node **out_section);
/* For a document that goes to sops as JSON, with its section taken out. */
[[nodiscard]] Error *sops_keys_refuse_lookalikes(const Node *document);
/* This appends a whole file, with its comments. `section` is that of its first document. */
[[nodiscard]] Error *sops_keys_vet_yaml(Arena *arena, const char *text, const Node *section,
                                        Buffer *out);
/* For dotenv and INI, where sops flattens its section into lines. */
void sops_keys_vet_flat(const char *text, Buffer *out);
