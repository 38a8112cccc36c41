/* store.h: the ledger, an SQLite database in the state folder. syncd is its only writer.
 *
 * Writes gather in one transaction until store_commit(). They return nothing: the first
 * failure, of a read too, is kept, later writes are skipped, and store_commit() reports it. */
#pragma once

#include "transform/base/error.h"

typedef struct Store Store;

typedef enum {
    STORE_READ,    /* For syncctl. ERROR_NOT_FOUND if syncd has never run here. */
    STORE_WRITE,   /* Makes or migrates the ledger. The caller holds the state folder's lock. */
    STORE_SCRATCH, /* A copy in memory, for a dry run: nothing reaches the disk. */
} StoreMode;

/* ERROR_CORRUPT for a damaged file. One from a newer release is refused untouched. */
[[nodiscard]] Error *store_open(const char *state_dir, StoreMode mode, Store **out_store);
/* Drops whatever was not committed. */
void store_close(Store *store);
void store_close_pointer(Store **store);
#define AUTO_STORE CLEANUP(store_close_pointer)

/* Called when a write opens a transaction, so that the owner can schedule its commit. */
void store_on_dirty(Store *store, void (*callback)(void *context), void *context);
[[nodiscard]] Error *store_commit(Store *store);
/* A copy of the first failure so far, or nullptr. */
[[nodiscard]] Error *store_failure(const Store *store);
/* Gives cached pages back to the system. */
void store_trim(Store *store);

/* Renames a damaged ledger, so that the next store_open() starts afresh. */
[[nodiscard]] Error *store_set_aside(const char *state_dir);

/* Small named values. The result is on the heap, or nullptr.
 * Setting an equal value writes nothing. */
char *store_setting(Store *store, const char *name);
void store_set_setting(Store *store, const char *name, const char *value);
