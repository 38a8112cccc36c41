#include "store/sheet.h"

#include <string.h>

/* Most fields are accepted as sent and have no other manager, which costs no bytes. */
enum {
    HAS_OWN_ACCEPTED = 1 << 2,
    HAS_OTHER_MANAGERS = 1 << 3,
    RECORD_FLAGS = FIELD_OWNED | FIELD_WITHHELD,
};

void sheet_append(Buffer *sheet, const char *previous_path, const FieldRecord *record) {
    size_t shared = 0;
    while (previous_path[shared] && previous_path[shared] == record->path[shared])
        shared++;
    unsigned flags = record->flags;
    if (record->accepted != record->sent)
        flags |= HAS_OWN_ACCEPTED;
    if (*record->other_managers)
        flags |= HAS_OTHER_MANAGERS;

    pack_number(sheet, shared);
    pack_text(sheet, record->path + shared);
    pack_number(sheet, flags);
    pack_hash(sheet, record->sent);
    if (flags & HAS_OWN_ACCEPTED)
        pack_hash(sheet, record->accepted);
    if (flags & HAS_OTHER_MANAGERS)
        pack_text(sheet, record->other_managers);
}

Map sheet_unpack(Arena *arena, Bytes sheet) {
    Map records = {};
    AUTO_BUFFER Buffer path = {};
    for (Unpacker in = {.rest = sheet}; unpack_has_more(&in);) {
        size_t shared = unpack_number(&in);
        if (shared > path.length)
            break;
        buffer_set_length(&path, shared);
        buffer_append_text(&path, unpack_text(&in));

        FieldRecord *record = ARENA_NEW(arena, FieldRecord);
        uint64_t flags = unpack_number(&in);
        record->path = arena_copy(arena, path.data, path.length);
        record->flags = flags & RECORD_FLAGS;
        record->sent = unpack_hash(&in);
        record->accepted = flags & HAS_OWN_ACCEPTED ? unpack_hash(&in) : record->sent;
        record->other_managers = flags & HAS_OTHER_MANAGERS ? unpack_text(&in) : "";
        map_put(arena, &records, record->path, record);
    }
    return records;
}

const FieldRecord *sheet_find_enclosing(const Map *records, const char *leaf_path) {
    AUTO_FREE char *path = must_strdup(leaf_path);
    for (;;) {
        const FieldRecord *record = map_get(records, path);
        char *last_dot = strrchr(path, '.');
        if (record || !last_dot)
            return record;
        *last_dot = '\0';
    }
}
