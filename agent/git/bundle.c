#include "agent/git/bundle.h"

#include <openssl/evp.h>
#include <openssl/sha.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/git/pack.h"
#include "agent/system/heartbeat.h"

enum {
    FIRST_READ_SIZE = 4096,
    HEADER_LIMIT = 64 * 1024 * 1024,
    READ_SIZE = 64 * 1024,
};

static Error *incomplete_error(void) {
    return error_hint(error_new(ERROR_INVALID, "it is incomplete or damaged"),
                      "If it is not still being copied, copy it again.");
}

static Error *read_error(void) {
    return error_as(error_from_errno("cannot read it"), ERROR_INVALID);
}

Error *bundle_read_header(Arena *arena, int file, BundleHeader *out_header) {
    AUTO_BUFFER Buffer start = {};
    for (size_t size = FIRST_READ_SIZE; size <= HEADER_LIMIT; size *= 4) {
        char *bytes = buffer_reserve(&start, size);
        ssize_t count = pread(file, bytes, size, 0);
        if (count < 0)
            return read_error();
        if (!bundle_has_signature(bytes, (size_t)count))
            return error_new(ERROR_NOT_FOUND, "it is not a git bundle");
        AUTO_ERROR Error *error = bundle_header_parse(arena, bytes, (size_t)count, out_header);
        if (!error || error->kind != ERROR_TRANSIENT)
            return TAKE(error);
        if ((size_t)count < size)
            break;
    }
    return incomplete_error();
}

const char *bundle_missing_prerequisite(const BundleHeader *header, Mirror *mirror) {
    VECTOR_EACH (const char, commit, &header->prerequisites)
        if (!mirror_has(mirror, commit))
            return commit;
    return nullptr;
}

typedef Error *ChunkHandler(void *context, const char *bytes, size_t length);

static Error *read_range(int file, off_t from, off_t to, ChunkHandler *handler, void *context) {
    char chunk[READ_SIZE];
    while (from < to) {
        heartbeat();
        ssize_t count =
            pread(file, chunk, to - from < READ_SIZE ? (size_t)(to - from) : READ_SIZE, from);
        if (count <= 0)
            return count < 0 ? read_error() : incomplete_error();
        TRY(handler(context, chunk, (size_t)count));
        from += count;
    }
    return nullptr;
}

static Error *hash_chunk(void *context, const char *bytes, size_t length) {
    EVP_DigestUpdate(context, bytes, length);
    return nullptr;
}

static Error *store_chunk(void *context, const char *bytes, size_t length) {
    return pack_receive(context, bytes, length);
}

/* A pack ends with the SHA-1 of the rest of it. */
static Error *check_pack(int file, off_t start, off_t end) {
    unsigned char stated[SHA_DIGEST_LENGTH];
    unsigned char found[SHA_DIGEST_LENGTH];
    off_t trailer = end - SHA_DIGEST_LENGTH;
    if (trailer <= start || pread(file, stated, sizeof stated, trailer) != sizeof stated)
        return incomplete_error();
    EVP_MD_CTX *hash = EVP_MD_CTX_new();
    if (!hash || !EVP_DigestInit(hash, EVP_sha1()))
        out_of_memory();
    Error *error = read_range(file, start, trailer, hash_chunk, hash);
    EVP_DigestFinal(hash, found, nullptr);
    EVP_MD_CTX_free(hash);
    return error || memcmp(stated, found, sizeof found) == 0 ? error : incomplete_error();
}

Error *bundle_store(int file, const BundleHeader *header, Mirror *mirror, uint64_t *bytes_read) {
    struct stat facts;
    if (fstat(file, &facts) < 0)
        return read_error();
    TRY(check_pack(file, (off_t)header->length, facts.st_size));
    AUTO_PACK_RECEIVER PackReceiver receiver = pack_receiver_for(mirror);
    TRY(read_range(file, (off_t)header->length, facts.st_size, store_chunk, &receiver));
    *bytes_read += (uint64_t)facts.st_size;
    /* A bundle's word that the mirror lacks something is no reason to rebuild it. */
    Error *error = pack_receive_finish(&receiver);
    return error && error->kind == ERROR_CORRUPT ? error_as(error, ERROR_INVALID) : error;
}
