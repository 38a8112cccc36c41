#include "agent/plan/secret.h"

#include <endian.h>
#include <inttypes.h>
#include <openssl/hmac.h>
#include <string.h>

#include "transform/base/digest.h"
#include "transform/base/text.h"
#include "transform/tree/json.h"
#include "transform/tree/leaves.h"

/* Masking anything shorter would garble the message and hide nothing. */
enum {
    SHORTEST_SCRUBBED = 3
};

uint64_t secret_hash(const SecretKey *key, Bytes bytes) {
    uint8_t digest[SHA256_SIZE];
    if (!HMAC(EVP_sha256(), key->bytes, sizeof key->bytes, (const uint8_t *)bytes.data,
              bytes.length, digest, nullptr))
        out_of_memory();
    uint64_t hash = 0;
    memcpy(&hash, digest, sizeof hash);
    return le64toh(hash);
}

uint64_t value_hash(const SecretKey *key, const Node *value) {
    if (!value)
        return 0;
    AUTO_BUFFER Buffer json = {};
    Bytes bytes = {value->text, value->length};
    if (!node_is_scalar(value)) {
        json_write(&json, value, JSON_SORTED);
        bytes = buffer_bytes(&json);
    }
    uint64_t hash = key ? secret_hash(key, bytes) : digest_quick(bytes.data, bytes.length);
    hash += value->kind == NODE_STRING;
    return hash ? hash : 1;
}

static char *stand_in(Arena *arena, uint64_t hash) {
    return arena_format(arena, "secret:%016" PRIx64, hash);
}

void secrets_mask(Arena *arena, const SecretKey *key, Node *node) {
    if ((node->flags & NODE_SECRET_KEY) && node->key && node->parent)
        node_rename(arena, node,
                    stand_in(arena, secret_hash(key, (Bytes){node->key, strlen(node->key)})));
    if ((node->flags & NODE_SECRET) && node_is_scalar(node))
        node_set_string(arena, node, stand_in(arena, value_hash(key, node)), nullptr);
    NODE_EACH (child, node)
        secrets_mask(arena, key, child);
}

static void mask_text(Buffer *message, const char *secret) {
    size_t length = strlen(secret);
    if (length < SHORTEST_SCRUBBED || !text_contains(message->data, secret))
        return;
    Buffer masked = {};
    const char *rest = message->data;
    for (const char *found; (found = strstr(rest, secret)); rest = found + length) {
        buffer_append(&masked, rest, (size_t)(found - rest));
        buffer_append_text(&masked, SECRET_MASK);
    }
    buffer_append_text(&masked, rest);
    buffer_clear(message);
    *message = masked;
}

static void scrub(Buffer *message, const Node *node) {
    if ((node->flags & NODE_SECRET_KEY) && node->key)
        mask_text(message, node->key);
    if ((node->flags & NODE_SECRET) && node_text(node)) {
        mask_text(message, node->text);
        AUTO_BUFFER Buffer decoded = {};
        if (base64_decode(&decoded, node->text, node->length))
            mask_text(message, buffer_text(&decoded));
    }
    NODE_EACH (child, node)
        scrub(message, child);
}

char *secrets_scrub(Arena *arena, const Node *tree, const char *message) {
    AUTO_BUFFER Buffer text = {};
    buffer_append_text(&text, message);
    scrub(&text, tree);
    return arena_strdup(arena, buffer_text(&text));
}
