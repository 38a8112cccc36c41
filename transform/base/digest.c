#include "transform/base/digest.h"

/* The EVP interface loads providers first, which takes longer than a small render. */
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/evp.h>
#include <openssl/sha.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

Sha256 digest_sha256(const void *bytes, size_t length) {
    Sha256 digest;
    SHA256_CTX context;
    SHA256_Init(&context);
    SHA256_Update(&context, bytes, length);
    SHA256_Final(digest.bytes, &context);
    return digest;
}

uint64_t digest_quick(const void *bytes, size_t length) {
    return XXH3_64bits(bytes, length);
}

void hex_encode(Buffer *out, const void *bytes, size_t length) {
    for (size_t i = 0; i < length; i++)
        buffer_format(out, "%02x", ((const uint8_t *)bytes)[i]);
}

void base64_encode(Buffer *out, const void *bytes, size_t length) {
    char *end = buffer_reserve(out, (length + 2) / 3 * 4);
    int written = EVP_EncodeBlock((unsigned char *)end, bytes, (int)length);
    buffer_set_length(out, out->length + (size_t)written);
}

bool base64_decode(Buffer *out, const char *text, size_t length) {
    EVP_ENCODE_CTX *context = EVP_ENCODE_CTX_new();
    if (!context)
        out_of_memory();
    unsigned char *end = (unsigned char *)buffer_reserve(out, length + 3);
    int body = 0;
    int tail = 0;
    EVP_DecodeInit(context);
    bool valid = EVP_DecodeUpdate(context, end, &body, (const uint8_t *)text, (int)length) >= 0 &&
                 EVP_DecodeFinal(context, end + body, &tail) >= 0;
    EVP_ENCODE_CTX_free(context);
    buffer_set_length(out, out->length + (valid ? (size_t)(body + tail) : 0));
    return valid;
}
