#include "agent/git/packet.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "transform/base/text.h"

enum {
    HEADER_LENGTH = 4,
    COMPLAINT_LIMIT = 500,
};

void packet_append(Buffer *out, const char *bytes, size_t length) {
    buffer_format(out, "%04zx", length + HEADER_LENGTH);
    buffer_append(out, bytes, length);
}

void packet_format(Buffer *out, const char *format, ...) {
    AUTO_BUFFER Buffer line = {};
    BUFFER_FORMAT_ARGUMENTS(&line, format);
    packet_append(out, line.data, line.length);
}

bool packet_starts_with(const char *bytes, size_t length, const char *prefix) {
    return length >= strlen(prefix) && memcmp(bytes, prefix, strlen(prefix)) == 0;
}

Error *packet_complaint(ErrorKind kind, const char *bytes, size_t length) {
    while (length > 0 && isspace((unsigned char)bytes[length - 1]))
        length--;
    AUTO_BUFFER Buffer text = {};
    text_append_printable(&text, bytes, length < COMPLAINT_LIMIT ? length : COMPLAINT_LIMIT);
    return error_new(kind, "the server says: %s", buffer_text(&text));
}

static Error *take_packet(PacketReader *reader, const char *bytes, size_t length) {
    if (packet_starts_with(bytes, length, "ERR "))
        return packet_complaint(ERROR_INVALID, bytes + strlen("ERR "), length - strlen("ERR "));
    reader->in_preamble = packet_starts_with(bytes, length, "# service=");
    return reader->in_preamble || length == 0 ? nullptr
                                              : reader->handler(reader->context, bytes, length);
}

Error *packet_reader_feed(PacketReader *reader, const char *bytes, size_t length) {
    if (reader->done)
        return nullptr;
    Buffer *pending = &reader->pending;
    buffer_append(pending, bytes, length);
    size_t used = 0;
    while (!reader->done && pending->length - used >= HEADER_LENGTH) {
        char header[HEADER_LENGTH + 1] = {};
        memcpy(header, pending->data + used, HEADER_LENGTH);
        if (strspn(header, "0123456789abcdefABCDEF") != HEADER_LENGTH)
            return error_new(ERROR_TRANSIENT, "the answer is not in git's protocol");
        size_t size = strtoul(header, nullptr, 16);
        if (size > pending->length - used)
            break;
        if (size >= HEADER_LENGTH)
            TRY(take_packet(reader, pending->data + used + HEADER_LENGTH, size - HEADER_LENGTH));
        if (size == 0) {
            reader->done = !reader->in_preamble;
            reader->in_preamble = false;
        }
        used += size < HEADER_LENGTH ? HEADER_LENGTH : size;
    }
    if (used > 0)
        buffer_consume(pending, used);
    return nullptr;
}

void packet_reader_clear(PacketReader *reader) {
    buffer_clear(&reader->pending);
}
