#include "agent/config/field.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agent/config/duration.h"
#include "transform/base/text.h"

/* A node's key, or that of the list which it is in. */
static const char *name_of(const Node *node) {
    while (node && !node->key)
        node = node->parent;
    return node ? node->key : "the file";
}

static const char *subject_of(const Node *node) {
    return node_is_list(node->parent) ? "each item of " : "";
}

static Error *must_be(const Node *value, const char *expectation) {
    return error_at(&value->origin, "%s%s must be %s", subject_of(value), name_of(value),
                    expectation);
}

Error *field_expect(const Node *value, NodeKind kind) {
    if (value->kind == kind)
        return nullptr;
    return must_be(value, kind == NODE_MAP ? "a map of keys and values" : "a list");
}

const Field *field_resolve(const Field *row) {
    while (row && !row->key)
        row = row->fields;
    return row;
}

static const Field *field_named(const Field *table, const char *key) {
    FIELD_EACH(row, table)
    if (text_equal(row->key, key))
        return row;
    return nullptr;
}

static Error *unknown_key(const Field *table, const Node *value) {
    NearMiss search = {.wanted = value->key};
    AUTO_BUFFER Buffer known = {};
    FIELD_EACH(row, table) {
        if (row->read == refuse_field)
            continue;
        near_miss_offer(&search, row->key);
        buffer_format(&known, "%s%s", known.length ? ", " : "", row->key);
    }
    Error *error =
        error_at(&value->origin, "unknown key \"%s\" in %s", value->key, name_of(value->parent));
    if (search.best)
        return error_hint(error, "Did you mean \"%s\"?", search.best);
    return error_hint(error, "The keys here are: %s.", buffer_text(&known));
}

static Error *read_value(const Reading *reading, const Field *table, const Node *value,
                         void *target) {
    const Field *field = field_named(table, value->key);
    if (!field)
        return unknown_key(table, value);
    if (value->kind == NODE_NULL)
        return nullptr;
    return field->read(reading, field, value, (char *)target + field->offset);
}

Error *fields_read(const Reading *reading, const Field *table, const Node *map, void *target) {
    if (map->kind != NODE_NULL)
        TRY(field_expect(map, NODE_MAP));
    Error *first_error = nullptr;
    NODE_EACH (value, map) {
        Error *error = read_value(reading, table, value, target);
        if (first_error)
            error_free(error);
        else
            first_error = error;
    }
    TRY(first_error);
    FIELD_EACH(row, table) {
        const Node *value = node_find(map, row->key);
        if (row->required && (node_is_nothing(value) || text_equal(node_text(value), "")))
            return error_at(&map->origin, "%s%s needs the key \"%s\"", subject_of(map),
                            name_of(map), row->key);
    }
    return nullptr;
}

const char *reading_path(const Reading *reading, const char *path) {
    if (path[0] == '/')
        return path;
    const char *home = getenv("HOME");
    if (text_starts_with(path, "~/") && text_starts_with(home, "/"))
        return arena_format(reading->arena, "%s%s", home, path + 1);
    while (text_starts_with(path, "./"))
        path += strlen("./");
    return arena_format(reading->arena, "%s/%s", reading->folder, path);
}

const char *reading_credential_path(const Reading *reading, const char *path) {
    const char *credentials = getenv("CREDENTIALS_DIRECTORY");
    const char *file = reading_path(reading, path);
    if (text_is_empty(credentials) || access(file, R_OK) == 0)
        return file;
    const char *credential = arena_format(reading->arena, "%s%s", credentials, strrchr(file, '/'));
    return access(credential, F_OK) == 0 ? credential : file;
}

Error *check_text([[maybe_unused]] const Reading *reading, const Field *field, const Node *value,
                  [[maybe_unused]] void *slot) {
    const char *text = node_text(value);
    if (!text || strlen(text) != value->length)
        return must_be(value, "text");
    if (!field->choices || text_in(text, field->choices))
        return nullptr;
    AUTO_BUFFER Buffer choices = {};
    for (const char *const *choice = field->choices; *choice; choice++)
        buffer_format(&choices, "%s%s", choices.length ? " or " : "", *choice);
    if (!node_holds_secret(value))
        buffer_format(&choices, ", not \"%s\"", text);
    return must_be(value, buffer_text(&choices));
}

Error *read_text(const Reading *reading, const Field *field, const Node *value, void *slot) {
    TRY(check_text(reading, field, value, nullptr));
    *(const char **)slot = value->length > 0 ? value->text : nullptr;
    return nullptr;
}

Error *check_bool([[maybe_unused]] const Reading *reading, [[maybe_unused]] const Field *field,
                  const Node *value, [[maybe_unused]] void *slot) {
    return value->kind == NODE_BOOL ? nullptr : must_be(value, "true or false");
}

Error *read_bool(const Reading *reading, const Field *field, const Node *value, void *slot) {
    TRY(check_bool(reading, field, value, nullptr));
    *(bool *)slot = node_bool(value, false);
    return nullptr;
}

Error *read_negated_bool(const Reading *reading, const Field *field, const Node *value,
                         void *slot) {
    TRY(check_bool(reading, field, value, nullptr));
    *(bool *)slot = !node_bool(value, false);
    return nullptr;
}

Error *read_duration([[maybe_unused]] const Reading *reading, [[maybe_unused]] const Field *field,
                     const Node *value, void *slot) {
    uint64_t microseconds = 0;
    if (!duration_parse(node_text(value), &microseconds) || microseconds == 0)
        return must_be(value, "a duration above zero, such as 500ms, 30s, 1m30s or 1h");
    *(uint64_t *)slot = microseconds;
    return nullptr;
}

Error *read_path(const Reading *reading, const Field *field, const Node *value, void *slot) {
    TRY(check_text(reading, field, value, nullptr));
    *(const char **)slot = value->length > 0 ? reading_path(reading, value->text) : nullptr;
    return nullptr;
}

Error *read_credential_path(const Reading *reading, const Field *field, const Node *value,
                            void *slot) {
    TRY(check_text(reading, field, value, nullptr));
    if (value->length == 0)
        return must_be(value, "the name of a file");
    *(const char **)slot = reading_credential_path(reading, value->text);
    return nullptr;
}

Error *read_map(const Reading *reading, const Field *field, const Node *value, void *slot) {
    return fields_read(reading, field->fields, value, slot);
}

Error *read_list(const Reading *reading, const Field *field, const Node *value, void *slot) {
    TRY(field_expect(value, NODE_LIST));
    NODE_EACH (item, value) {
        void *target = field->item_size ? arena_alloc(reading->arena, field->item_size) : slot;
        TRY(fields_read(reading, field->fields, item, target));
        if (field->item_size)
            vector_push(reading->arena, slot, target);
    }
    return nullptr;
}

Error *check_text_list(const Reading *reading, const Field *field, const Node *value,
                       [[maybe_unused]] void *slot) {
    TRY(field_expect(value, NODE_LIST));
    NODE_EACH (item, value)
        TRY(check_text(reading, field, item, nullptr));
    return nullptr;
}

Error *check_text_map(const Reading *reading, const Field *field, const Node *value,
                      [[maybe_unused]] void *slot) {
    TRY(field_expect(value, NODE_MAP));
    NODE_EACH (item, value)
        if (item->kind != NODE_NULL)
            TRY(check_text(reading, field, item, nullptr));
    return nullptr;
}

Error *refuse_field([[maybe_unused]] const Reading *reading, const Field *field, const Node *value,
                    [[maybe_unused]] void *slot) {
    bool asks_for_nothing = node_is_scalar(value) ? !node_bool(value, true) : value->length == 0;
    if (asks_for_nothing)
        return nullptr;
    return error_hint(error_at(&value->origin, "syncd does not implement %s", field->key), "%s",
                      field->advice);
}
