/* sops.h: decrypting what SOPS has encrypted for age keys.
 * sops sees a file only after every other kind of key is taken out of it, so that a file cannot
 * send it to a key service or to gpg. */
#pragma once

#include "agent/render/keyholder.h"
#include "agent/render/results.h"
#include "transform/tree/node.h"

typedef struct {
    Arena *arena;
    const Keyholder *keyholder;
    Results *results;
} Sops;

/* Whether the document has the section that sops adds. */
bool sops_is_encrypted(const Node *document);
/* Decrypts in place, marks those values as secret and removes the `sops` section. */
[[nodiscard]] Error *sops_decrypt_document(const Sops *sops, Node *document);

/* If `content` is an encrypted YAML, JSON, dotenv, INI or binary file, replaces it with the plain
 * text and sets `out_decrypted`. `name` tells JSON from binary. */
[[nodiscard]] Error *sops_decrypt_file(const Sops *sops, const char *name, Buffer *content,
                                       bool *out_decrypted);
/* Decrypts the values of a Secret's `data` that are whole encrypted files. */
[[nodiscard]] Error *sops_decrypt_secret_data(const Sops *sops, Node *object);
/* Refuses a Secret or ConfigMap that is still encrypted. */
[[nodiscard]] Error *sops_refuse_encrypted(const Node *object, bool app_decrypts);
