/* pack.h: compact binary records, for the ledger and for what workers send back.
 * Stored ledgers depend on this format: numbers are LEB128, and bytes follow their length. */
#pragma once

#include "transform/base/buffer.h"

/* Borrowed bytes. */
typedef struct {
    const char *data;
    size_t length;
} Bytes;

static inline Bytes buffer_bytes(const Buffer *buffer) {
    return (Bytes){buffer_text(buffer), buffer->length};
}

void pack_number(Buffer *out, uint64_t number);
/* Eight bytes, which is shorter for a number that uses all its bits. */
void pack_hash(Buffer *out, uint64_t hash);
/* Adds a NUL too, so that unpacked text needs no copy. */
void pack_bytes(Buffer *out, Bytes bytes);
void pack_text(Buffer *out, const char *text);

/* After a read past the end, `failed` is set and every read gives zero or "". */
typedef struct {
    Bytes rest;
    bool failed;
} Unpacker;

bool unpack_has_more(const Unpacker *in);
uint64_t unpack_number(Unpacker *in);
uint64_t unpack_hash(Unpacker *in);
/* These borrow from the packed bytes. */
Bytes unpack_bytes(Unpacker *in);
const char *unpack_text(Unpacker *in);
