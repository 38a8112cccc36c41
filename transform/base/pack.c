#include "transform/base/pack.h"

#include <endian.h>
#include <string.h>

enum {
    DIGIT_BITS = 7,
    DIGIT_MASK = 0x7F,
    MORE_DIGITS = 0x80,
    LONGEST_NUMBER = 10,
};

void pack_number(Buffer *out, uint64_t number) {
    uint8_t *digits = (uint8_t *)buffer_reserve(out, LONGEST_NUMBER);
    size_t count = 0;
    for (; number > DIGIT_MASK; number >>= DIGIT_BITS)
        digits[count++] = (number & DIGIT_MASK) | MORE_DIGITS;
    digits[count++] = (uint8_t)number;
    buffer_set_length(out, out->length + count);
}

void pack_hash(Buffer *out, uint64_t hash) {
    uint64_t portable = htole64(hash);
    buffer_append(out, &portable, sizeof portable);
}

void pack_bytes(Buffer *out, Bytes bytes) {
    pack_number(out, bytes.length);
    buffer_append(out, bytes.data, bytes.length);
    buffer_append_char(out, '\0');
}

void pack_text(Buffer *out, const char *text) {
    pack_bytes(out, (Bytes){text, strlen(text)});
}

bool unpack_has_more(const Unpacker *in) {
    return !in->failed && in->rest.length > 0;
}

static const char *take(Unpacker *in, size_t length) {
    if (in->failed || length > in->rest.length) {
        in->failed = true;
        return nullptr;
    }
    const char *start = in->rest.data;
    in->rest.data += length;
    in->rest.length -= length;
    return start;
}

uint64_t unpack_number(Unpacker *in) {
    uint64_t number = 0;
    for (unsigned place = 0; place < LONGEST_NUMBER; place++) {
        const char *digit = take(in, 1);
        if (!digit)
            break;
        number |= (uint64_t)(*digit & DIGIT_MASK) << (place * DIGIT_BITS);
        if (!(*digit & MORE_DIGITS))
            return number;
    }
    in->failed = true;
    return 0;
}

uint64_t unpack_hash(Unpacker *in) {
    uint64_t portable = 0;
    const char *bytes = take(in, sizeof portable);
    if (bytes)
        memcpy(&portable, bytes, sizeof portable);
    return le64toh(portable);
}

Bytes unpack_bytes(Unpacker *in) {
    size_t length = unpack_number(in);
    const char *data = take(in, length);
    const char *end = take(in, 1);
    if (data && end && *end == '\0')
        return (Bytes){data, length};
    in->failed = true;
    return (Bytes){"", 0};
}

const char *unpack_text(Unpacker *in) {
    return unpack_bytes(in).data;
}
