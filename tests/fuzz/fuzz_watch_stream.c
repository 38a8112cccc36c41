/* Cuts any bytes into watch events: whole, and in small pieces, which must give as many. */
#include <stdlib.h>

#include "agent/kube/stream.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

static size_t count_events(const char *bytes, size_t length, size_t piece) {
    AUTO_ARENA Arena arena = {};
    WatchStream stream = {};
    size_t count = 0;
    for (size_t at = 0; at < length; at += piece) {
        if (!watch_stream_feed(&stream, bytes + at, piece < length - at ? piece : length - at))
            break;
        for (StreamItem item; (item = watch_stream_next(&stream, &arena)).type; count++)
            error_free(item.error);
    }
    watch_stream_clear(&stream);
    return count;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    const char *text = (const char *)bytes;
    if (count_events(text, length, length) != count_events(text, length, 7))
        abort();
    return 0;
}
