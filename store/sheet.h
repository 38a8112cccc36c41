/* sheet.h: what the server made of each field of one object. A field is a leaf, or a list or
 * map that the server treats as one value. The ledger keeps a sheet packed, in one row. */
#pragma once

#include "transform/base/map.h"
#include "transform/base/pack.h"

enum {
    FIELD_OWNED = 1 << 0,    /* managedFields listed it under the app's manager. */
    FIELD_WITHHELD = 1 << 1, /* Git's value was not sent, so `accepted` says nothing of it. */
};

typedef struct {
    const char *path;
    uint64_t sent;     /* Hashes of the value; keyed for a secret. */
    uint64_t accepted; /* 0 if the answer lacked it. */
    unsigned flags;
    const char *other_managers; /* One to a line. */
} FieldRecord;

/* `previous_path` is that of the record before, or "": paths are stored as differences. */
void sheet_append(Buffer *sheet, const char *previous_path, const FieldRecord *record);
/* Gives a Map from path to FieldRecord, which borrows from `sheet`. */
Map sheet_unpack(Arena *arena, Bytes sheet);
/* The record of the leaf's field: its own, or that of the atomic value around it. */
const FieldRecord *sheet_find_enclosing(const Map *records, const char *leaf_path);
