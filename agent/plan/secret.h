/* secret.h: hashes of values, keyed where the value is secret. */
#pragma once

#include "transform/base/pack.h"
#include "transform/tree/node.h"

typedef struct {
    uint8_t bytes[32];
} SecretKey;

uint64_t secret_hash(const SecretKey *key, Bytes bytes);
/* Never 0, except for nullptr. `key` is nullptr for a value that is no secret. */
uint64_t value_hash(const SecretKey *key, const Node *value);
/* Replaces each secret value and key of the tree with its keyed hash. */
void secrets_mask(Arena *arena, const SecretKey *key, Node *node);
/* Returns `message` with every secret of the tree, plain or decoded from base64, masked. */
char *secrets_scrub(Arena *arena, const Node *tree, const char *message);
