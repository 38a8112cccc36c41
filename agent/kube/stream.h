/* stream.h: the bytes of a watch, cut into events. It does no I/O. {} is an empty stream. */
#pragma once

#include "agent/kube/watch.h"

typedef struct {
    Buffer pending;
    size_t read; /* How much of `pending` has been handed out. */
} WatchStream;

typedef enum {
    STREAM_NOTHING, /* No whole event is left. */
    STREAM_OBJECT,
    STREAM_BOOKMARK,
    STREAM_FAULT,
} StreamItemType;

typedef struct {
    StreamItemType type;
    KubeEvent event;
    Node *object; /* For an object or a bookmark, in the arena. */
    KubeFault fault;
    Error *error; /* The caller owns it. */
} StreamItem;

/* Returns false when far more has piled up than any object can be. */
[[nodiscard]] bool watch_stream_feed(WatchStream *stream, const char *bytes, size_t length);
StreamItem watch_stream_next(WatchStream *stream, Arena *arena);
void watch_stream_clear(WatchStream *stream);
