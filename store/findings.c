#include "store/findings.h"

#include "store/sql.h"
#include "transform/base/digest.h"
#include "transform/base/text.h"

static const char *const type_names[FINDING_TYPE_COUNT] = {
    [FINDING_DROPPED] = "Dropped",     [FINDING_CONFLICT] = "Conflict",
    [FINDING_CONTESTED] = "Contested", [FINDING_HELD_PRUNE] = "HeldPrune",
    [FINDING_DRIFT] = "Drift",         [FINDING_SOURCE_MISSING] = "SourceMissing",
    [FINDING_FOREIGN] = "Foreign",     [FINDING_LEFTOVER] = "Leftover",
    [FINDING_YIELDED] = "Yielded",     [FINDING_SOURCE_UNREACHABLE] = "SourceUnreachable",
    [FINDING_NOTE] = "Note",
};

const char *finding_type_name(FindingType type) {
    return type_names[type];
}

static FindingType type_named(const char *name) {
    for (FindingType type = 0; type < FINDING_TYPE_COUNT; type++)
        if (text_equal(type_names[type], name))
            return type;
    return FINDING_DRIFT;
}

static const char *or_empty(const char *text) {
    return text ? text : "";
}

void finding_append_to(Arena *arena, Node *list, const Finding *finding) {
    Node *item = node_append_map(arena, list);
    node_put_string(arena, item, "type", type_names[finding->type]);
    node_put_string(arena, item, "object", or_empty(finding->object));
    node_put_string(arena, item, "path", or_empty(finding->path));
    node_put_string(arena, item, "message", finding->message);
    if (finding->file) {
        node_put_string(arena, item, "file", finding->file);
        node_put_int(arena, item, "line", finding->line);
    }
}

unsigned findings_types(const Vector *findings) {
    unsigned types = 0;
    VECTOR_EACH (const Finding, finding, findings)
        types |= FINDING_BIT(finding->type);
    return types;
}

uint64_t findings_digest(const Vector *findings) {
    AUTO_BUFFER Buffer packed = {};
    VECTOR_EACH (const Finding, finding, findings) {
        pack_number(&packed, finding->type);
        pack_text(&packed, or_empty(finding->object));
        pack_text(&packed, or_empty(finding->path));
        pack_text(&packed, finding->message);
        pack_text(&packed, or_empty(finding->file));
        pack_number(&packed, finding->line);
    }
    return findings->count > 0 ? digest_quick(packed.data, packed.length) : 0;
}

void store_replace_findings(Store *store, const char *app, int64_t object, const Vector *findings) {
    SQL_WRITE(store, "DELETE FROM findings WHERE app = ? AND object = ?", SQL(app), SQL(object));
    int64_t position = 0;
    VECTOR_EACH (const Finding, finding, findings) {
        position++;
        SQL_WRITE(store, "INSERT INTO findings VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", SQL(app),
                  SQL(object), SQL(position), SQL(type_names[finding->type]), SQL(finding->object),
                  SQL(finding->path), SQL(finding->message), SQL(finding->file),
                  SQL(finding->line));
    }
}

Vector store_findings(Store *store, Arena *arena, const char *app, int64_t object) {
    int64_t last = object == FINDINGS_OF_EVERYTHING ? INT64_MAX : object;
    AUTO_ROWS Rows rows = SQL_SELECT(store,
                                     "SELECT type, label, path, message, file, line FROM findings"
                                     " WHERE app = ? AND object BETWEEN ? AND ?"
                                     " ORDER BY object, position",
                                     SQL(app), SQL(object), SQL(last));
    Vector findings = {};
    while (rows_next(&rows)) {
        Finding *finding = ARENA_NEW(arena, Finding);
        finding->type = type_named(row_text(&rows));
        finding->object = arena_strdup(arena, row_text(&rows));
        finding->path = arena_strdup(arena, row_text(&rows));
        finding->message = arena_strdup(arena, row_text(&rows));
        finding->file = arena_strdup(arena, row_text(&rows));
        finding->line = (uint32_t)row_number(&rows);
        vector_push(arena, &findings, finding);
    }
    return findings;
}
