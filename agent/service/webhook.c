#include "agent/service/webhook.h"

#include <openssl/crypto.h>
#include <openssl/hmac.h>
#include <string.h>

#include "transform/base/digest.h"
#include "transform/base/text.h"

static const struct {
    const char *header;
    const char
        *prefix; /* Before the body's HMAC in hex. nullptr: the header is the secret itself. */
} proofs[] = {
    {"X-Hub-Signature-256", "sha256="},
    {"X-Gitea-Signature", ""},
    {"X-Forgejo-Signature", ""},
    {"X-Gitlab-Token", nullptr},
};

/* Comparing digests hides the length too. */
static bool equal_in_constant_time(const char *given, const char *expected) {
    Sha256 left = digest_sha256(given, strlen(given));
    Sha256 right = digest_sha256(expected, strlen(expected));
    return CRYPTO_memcmp(left.bytes, right.bytes, SHA256_SIZE) == 0;
}

static bool is_signature(const char *given, const char *prefix, const char *key,
                         const Buffer *body) {
    uint8_t signature[SHA256_SIZE];
    if (!HMAC(EVP_sha256(), key, (int)strlen(key), (const uint8_t *)buffer_text(body), body->length,
              signature, nullptr))
        return false;
    AUTO_BUFFER Buffer expected = {};
    buffer_append_text(&expected, prefix);
    hex_encode(&expected, signature, sizeof signature);
    return equal_in_constant_time(given, expected.data);
}

Error *webhook_verify(const ServerRequest *request, const Credential *secret) {
    AUTO_ARENA Arena arena = {};
    const char *key = nullptr;
    TRY(error_as(credential_read_text(&arena, secret, &key), ERROR_SYSTEM));
    if (text_is_empty(key))
        return error_new(ERROR_SYSTEM, "the webhook's secret is empty");
    for (size_t i = 0; i < ARRAY_LENGTH(proofs); i++) {
        const char *given = server_header(request, proofs[i].header);
        const char *prefix = proofs[i].prefix;
        if (given && (prefix ? is_signature(given, prefix, key, request->body)
                             : equal_in_constant_time(given, key)))
            return nullptr;
    }
    return error_new(ERROR_DENIED, "the signature or token is missing or wrong");
}
