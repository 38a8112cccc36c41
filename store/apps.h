/* apps.h: each app's state, its past syncs, and the commit that each source last accepted. */
#pragma once

#include "store/store.h"
#include "transform/base/vector.h"

typedef enum {
    APP_PROGRESSING,
    APP_SYNCED,
    APP_OUT_OF_SYNC,
    APP_FAILED,
    APP_SUSPENDED,
    APP_STATE_COUNT,
} AppState;

const char *app_state_name(AppState state);

/* The columns of `apps` in migrations/. It owns its strings, which are on the heap. */
typedef struct {
    char *name;
    char *parent;
    char *source;
    char *cluster;
    bool is_mapping;
    bool keeps_target;
    bool forces_removal;
    AppState state;
    char *message;
    char *health;
    int64_t objects;
    char *revision;
    char *attempted_revision;
    char *healthy_revision;
    char *pinned_revision;
    char *pinned_over;
    char *pin_reason;
    bool suspended;
    bool surveyed;
    int64_t changed_at;
    int64_t synced_at;
    uint64_t saved_digest; /* Lets a save of what is already stored write nothing. */
} AppRecord;

void app_record_clear(AppRecord *record);
void store_save_app(Store *store, AppRecord *record);
/* Also removes its findings and history. */
void store_delete_app(Store *store, const char *name);
/* Visits the apps by name. The visitor takes over the record's strings. */
void store_each_app(Store *store, void (*visit)(void *context, AppRecord *record), void *context);

typedef struct {
    const char *revision;
    const char *subject;
    const char *outcome; /* "Synced", "Failed" or "RolledBack". */
    const char *message;
    int64_t created;
    int64_t changed;
    int64_t deleted;
    int64_t milliseconds;
    int64_t at;
} SyncRecord;

/* Keeps each app's latest hundred. A repeat of the last failure is not added. */
void store_add_sync(Store *store, const char *app, const SyncRecord *sync);
/* Gives a Vector of SyncRecord, newest first. */
Vector store_syncs(Store *store, Arena *arena, const char *app);
/* The commits of a source that a rollback or a ledger entry may still need, as strings. */
Vector store_revisions_in_use(Store *store, Arena *arena, const char *source);

/* Gives nullptr if none was accepted from this identity, or from any if no identity is given.
 * The caller frees it. */
char *store_source_revision(Store *store, const char *source, const char *identity);
void store_set_source_revision(Store *store, const char *source, const char *identity,
                               const char *revision);
