/* outbox.h: notifications that their receiver has not taken yet, oldest first. */
#pragma once

#include "store/store.h"
#include "transform/base/vector.h"

enum {
    OUTBOX_LIMIT = 1000 /* For each receiver. */
};

typedef struct {
    int64_t id;
    const char *body;
} OutboxEntry;

/* Returns whether the oldest entry was dropped to make room. */
bool store_outbox_add(Store *store, const char *receiver, const char *body);
/* Returns false if nothing waits. */
bool store_outbox_first(Store *store, Arena *arena, const char *receiver, OutboxEntry *out_entry);
void store_outbox_remove(Store *store, int64_t id);
int64_t store_outbox_count(Store *store);
/* Drops the entries of every receiver that is not among these strings. */
void store_outbox_keep_only(Store *store, const Vector *receivers);
