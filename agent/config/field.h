/* field.h: reading a YAML map into a struct, by a table with a row for each key.
 * What is read borrows the nodes' strings; anything new goes into the Reading's arena. */
#pragma once

#include "transform/base/vector.h"
#include "transform/tree/node.h"

typedef struct {
    Arena *arena;
    const char *folder; /* What the host's relative paths are relative to. */
} Reading;

typedef struct Field Field;
/* `slot` is the member at the row's offset. A null value is "not set", and never comes here. */
typedef Error *FieldReader(const Reading *reading, const Field *field, const Node *value,
                           void *slot);

/* A table ends with a row that has no key. That row's `fields` may name a table that goes on. */
struct Field {
    const char *key;
    FieldReader *read;
    size_t offset;
    bool required;
    const Field *fields;        /* Of a map, or of a list's items. */
    size_t item_size;           /* For read_list(). */
    const char *const *choices; /* For read_text() and check_text(); ends with nullptr. */
    const char *advice;         /* For refuse_field(). */
};

#define CHOICES(...) ((const char *const[]){__VA_ARGS__, nullptr})

/* Refuses unknown keys, with a suggestion, and missing required ones. It gives the first Error, but
 * reads the other keys all the same: a refused app still has its `ignore` and its account. */
[[nodiscard]] Error *fields_read(const Reading *reading, const Field *table, const Node *map,
                                 void *target);
/* The row at `row`, or the first of the table that it leads to; nullptr at the end. */
const Field *field_resolve(const Field *row);
#define FIELD_EACH(row, table)                                                                     \
    for (const Field *(row) = field_resolve(table); (row); (row) = field_resolve((row) + 1))

/* An error unless `value` has this kind, which is a map or a list. */
[[nodiscard]] Error *field_expect(const Node *value, NodeKind kind);
/* An absolute path for a path of the host. */
const char *reading_path(const Reading *reading, const char *path);
/* The same, but for a file that we cannot read, its namesake in systemd's credentials folder. */
const char *reading_credential_path(const Reading *reading, const char *path);

/* Readers, each with the type of its slot. */
FieldReader read_text;            /* const char * */
FieldReader read_bool;            /* bool */
FieldReader read_negated_bool;    /* bool */
FieldReader read_duration;        /* uint64_t, above 0 */
FieldReader read_path;            /* const char * */
FieldReader read_credential_path; /* const char * */
FieldReader read_map;             /* The struct that `fields` describes. */
FieldReader read_list;            /* A Vector of such structs; none if `item_size` is 0. */

/* These store nothing: they are for values that are later read from the tree itself. */
FieldReader check_text;
FieldReader check_bool;
FieldReader check_text_list;
FieldReader check_text_map;
FieldReader refuse_field;
