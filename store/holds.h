/* holds.h: leaves that keep their live value until an expiry. */
#pragma once

#include "store/objects.h"

/* The columns of `holds` in migrations/. The strings are borrowed. */
typedef struct {
    const char *path;
    const char *contestant;
    uint64_t sent_hash;
    int64_t seconds;
    int64_t until;
    const char *boot;
    uint64_t ends;
} HoldRecord;

void store_save_hold(Store *store, int64_t object, const HoldRecord *hold);
void store_delete_hold(Store *store, int64_t object, const char *path);

typedef void HoldVisitor(void *context, const ObjectId *id, const HoldRecord *hold);
void store_each_hold(Store *store, const char *app, HoldVisitor *visit, void *context);
