/* digest.h: hashes and base64. */
#pragma once

#include "transform/base/buffer.h"

enum {
    SHA256_SIZE = 32
};

typedef struct {
    uint8_t bytes[SHA256_SIZE];
} Sha256;

Sha256 digest_sha256(const void *bytes, size_t length);
/* A fast hash, stable across releases. It gives no secrecy: never store it for a secret. */
uint64_t digest_quick(const void *bytes, size_t length);

void hex_encode(Buffer *out, const void *bytes, size_t length);
/* Standard alphabet, padded, on one line. */
void base64_encode(Buffer *out, const void *bytes, size_t length);
/* Skips line breaks. Returns false if the text is not base64. */
[[nodiscard]] bool base64_decode(Buffer *out, const char *text, size_t length);
