#include "agent/kube/stream.h"

#include <string.h>

#include "transform/base/text.h"
#include "transform/tree/json.h"

enum {
    PENDING_LIMIT = 64 << 20
};

bool watch_stream_feed(WatchStream *stream, const char *bytes, size_t length) {
    if (stream->pending.length + length > PENDING_LIMIT)
        return false;
    buffer_append(&stream->pending, bytes, length);
    return true;
}

static StreamItem read_event(Arena *arena, const char *line, size_t length) {
    static const char *const types[] = {
        [KUBE_ADDED] = "ADDED", [KUBE_MODIFIED] = "MODIFIED", [KUBE_DELETED] = "DELETED"};
    Node *event = nullptr;
    error_free(json_parse(arena, line, length, &event));
    const char *type = NODE_TEXT(event, "type");
    Node *object = node_find(event, "object");
    if (node_is_map(node_find(object, "metadata"))) {
        if (text_equal(type, "BOOKMARK"))
            return (StreamItem){.type = STREAM_BOOKMARK, .object = object};
        for (KubeEvent known = KUBE_ADDED; known <= KUBE_DELETED; known++)
            if (text_equal(type, types[known]))
                return (StreamItem){.type = STREAM_OBJECT, .event = known, .object = object};
    }
    StreamItem item = {.type = STREAM_FAULT, .fault = KUBE_SERVER_FAULT};
    if (text_equal(type, "ERROR")) {
        KubeRefusal refusal = {.status = (int)node_int(node_find(object, "code"), 500),
                               .body = object};
        item.fault = kube_fault_read(&refusal, &item.error);
    } else {
        item.error = error_new(ERROR_TRANSIENT, "the server sent a malformed watch event");
    }
    return item;
}

StreamItem watch_stream_next(WatchStream *stream, Arena *arena) {
    while (stream->read < stream->pending.length) {
        const char *line = stream->pending.data + stream->read;
        const char *end = memchr(line, '\n', stream->pending.length - stream->read);
        if (!end) {
            buffer_consume(&stream->pending, stream->read);
            stream->read = 0;
            return (StreamItem){};
        }
        size_t length = (size_t)(end - line);
        stream->read += length + 1;
        if (length > strspn(line, " \r"))
            return read_event(arena, line, length);
    }
    watch_stream_clear(stream); /* An idle watch holds no buffer. */
    return (StreamItem){};
}

void watch_stream_clear(WatchStream *stream) {
    buffer_clear(&stream->pending);
    stream->read = 0;
}
