#include "agent/view/words.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "store/findings.h"
#include "transform/base/text.h"

enum {
    SHORT_REVISION_LENGTH = 7,
    MINUTE = 60,
    HOUR = 60 * MINUTE,
    DAY = 24 * HOUR,
};

Style state_style(const char *state) {
    if (TEXT_IS_ONE_OF(state, "Synced", "Healthy"))
        return STYLE_GOOD;
    if (TEXT_IS_ONE_OF(state, "Failed", "Unreadable"))
        return STYLE_BAD;
    return text_equal(state, "Suspended") || text_is_empty(state) ? STYLE_DIM : STYLE_WARNING;
}

const char *short_revision(Page *page, const char *revision) {
    return arena_copy(&page->arena, revision, strnlen(revision, SHORT_REVISION_LENGTH));
}

const char *place_of(Page *page, const Node *map) {
    const char *file = NODE_TEXT(map, "file");
    int64_t line = node_int(node_find(map, "line"), 0);
    return *file && line > 0 ? arena_format(&page->arena, "%s:%" PRId64, file, line) : file;
}

const char *counted(Page *page, size_t count, const char *noun) {
    return arena_format(&page->arena, "%zu %s%s", count, noun, count == 1 ? "" : "s");
}

const char *short_span(Page *page, uint64_t seconds) {
    static const struct {
        uint64_t from;
        uint64_t length;
        char letter;
    } units[] = {{2UL * DAY, DAY, 'd'}, {HOUR, HOUR, 'h'}, {MINUTE, MINUTE, 'm'}, {0, 1, 's'}};
    size_t at = 0;
    while (seconds < units[at].from)
        at++;
    uint64_t rounded = (seconds + units[at].length / 2) / units[at].length;
    return arena_format(&page->arena, "%" PRIu64 "%c", rounded, units[at].letter);
}

const char *relative_time(Page *page, const Node *time) {
    int64_t instant = node_int(time, 0);
    struct tm parts = {};
    if (strptime(node_text_or_empty(time), "%Y-%m-%dT%H:%M:%S", &parts))
        instant = timegm(&parts);
    if (instant <= 0)
        return "";
    if (instant > page->now)
        return arena_format(&page->arena, "in %s", short_span(page, instant - page->now));
    return arena_format(&page->arena, "%s ago", short_span(page, page->now - instant));
}

static Style finding_style(const char *name) {
    for (FindingType type = 0; type < FINDING_TYPE_COUNT; type++)
        if (text_equal(finding_type_name(type), name) && FINDING_BIT(type) & FINDINGS_OUT_OF_SYNC)
            return STYLE_WARNING;
    return STYLE_DIM;
}

void write_finding(Page *page, size_t indent, const Node *finding) {
    const char *type = NODE_TEXT(finding, "type");
    const char *object = NODE_TEXT(finding, "object");
    const char *path = NODE_TEXT(finding, "path");
    page_paragraph(page, indent, finding_style(type), "%s%s%s%s%s", type, *object ? " " : "",
                   page_one_line(page, object), *path ? " " : "", page_one_line(page, path));
    const char *message = NODE_TEXT(finding, "message");
    page_paragraph(page, indent + 2, STYLE_PLAIN, "%s", message);
    const char *place = place_of(page, finding);
    if (!text_contains(message, place))
        page_paragraph(page, indent + 2, STYLE_DIM, "at %s", place);
}
