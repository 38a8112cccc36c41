/* packet.h: the framing of git's protocol: four hex digits of length, then that many bytes. */
#pragma once

#include "transform/base/buffer.h"
#include "transform/base/error.h"

#define PACKET_FLUSH "0000"
#define PACKET_DELIMITER "0001"

void packet_format(Buffer *out, const char *format, ...) PRINTF_LIKE(2);
void packet_append(Buffer *out, const char *bytes, size_t length);

/* Gets each packet of an answer. The bytes are not followed by a NUL. */
typedef Error *PacketHandler(void *context, const char *bytes, size_t length);

/* Set the first two members, and clear it afterwards. */
typedef struct {
    PacketHandler *handler;
    void *context;
    Buffer pending;
    bool in_preamble; /* HTTP's "# service" line, whose flush ends nothing. */
    bool done;        /* The flush that ends the answer has come. */
} PacketReader;

/* Takes bytes as they arrive. An "ERR" packet becomes an ERROR_INVALID. */
[[nodiscard]] Error *packet_reader_feed(PacketReader *reader, const char *bytes, size_t length);
void packet_reader_clear(PacketReader *reader);

bool packet_starts_with(const char *bytes, size_t length, const char *prefix);
/* "the server says: " and its words, made safe to print. */
Error *packet_complaint(ErrorKind kind, const char *bytes, size_t length);
