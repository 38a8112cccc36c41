#include "agent/fleet/summary.h"

#include <string.h>
#include <sys/param.h>

#include "agent/fleet/report.h"
#include "transform/base/text.h"
#include "transform/tree/json.h"

enum {
    LONGEST_NAME = 100,
    LONGEST_MESSAGE = 200,
};

static const char *const worst_first[] = {
    "Failed", "OutOfSync", "Unreadable", "Unknown", "Progressing", "Suspended", "Synced", nullptr,
};

static const char *state_of(const Node *app_or_site) {
    const char *state = NODE_TEXT(app_or_site, "state");
    return text_in(state, worst_first) ? state : "Unknown";
}

static int rank_of(const Node *app_or_site) {
    const char *state = state_of(app_or_site);
    int rank = 0;
    while (worst_first[rank] && !text_equal(worst_first[rank], state))
        rank++;
    return rank;
}

static int64_t finding_count(const Node *app) {
    int64_t listed = (int64_t)node_count(node_find(app, "findings"));
    int64_t claimed = node_int(node_find(app, "findingCount"), 0);
    return MAX(listed, MIN(claimed, INT32_MAX));
}

/* Keeps the first line, cut between characters. */
static void put_short(Arena *arena, Node *map, const char *key, const char *text, size_t limit) {
    size_t length = utf8_prefix(text, MIN(strcspn(text, "\n"), limit));
    AUTO_BUFFER Buffer safe = {};
    text_append_printable(&safe, text, length);
    node_put_string(arena, map, key, buffer_text(&safe));
}

static const Node *worst_app(const Node *apps) {
    const Node *worst = nullptr;
    NODE_EACH (app, apps) {
        int worse_by = worst ? rank_of(worst) - rank_of(app) : 1;
        if (worse_by > 0 || (worse_by == 0 && finding_count(app) > finding_count(worst)))
            worst = app;
    }
    return worst;
}

static const char *describe_trouble(Arena *scratch, const Node *report, const Node *app) {
    if (!node_bool(node_find(report, "running"), true) &&
        !text_equal(NODE_TEXT(report, "lastRun"), "once"))
        return "syncd is not running";
    if (!app)
        return "it has no apps";
    const char *name = NODE_TEXT(app, "name");
    const Node *finding = node_at(node_find(app, "findings"), 0);
    if (finding && !text_equal(state_of(app), "Failed"))
        return arena_format(scratch, "%s: %s %s", name, NODE_TEXT(finding, "type"),
                            NODE_TEXT(finding, "object"));
    if (*NODE_TEXT(app, "message"))
        return arena_format(scratch, "%s: %s", name, NODE_TEXT(app, "message"));
    return text_equal(state_of(app), "Synced") ? "" : name;
}

/* Returns the sum of their findings. */
static int64_t list_apps(Arena *arena, Node *list, const Node *apps) {
    int64_t findings = 0;
    NODE_EACH (app, apps) {
        Node *item = node_append_map(arena, list);
        put_short(arena, item, "name", NODE_TEXT(app, "name"), LONGEST_NAME);
        node_put_string(arena, item, "state", state_of(app));
        put_short(arena, item, "revision", NODE_TEXT(app, "revision"), LONGEST_NAME);
        node_put_int(arena, item, "findings", finding_count(app));
        findings += finding_count(app);
    }
    return findings;
}

/* `report` is nullptr for one that could not be read. */
static void add_site(FleetSummary *fleet, const char *from, const Node *report,
                     const char *message) {
    Arena *arena = fleet->arena;
    const Node *apps = node_find(report, "apps");
    const Node *worst = worst_app(apps);
    const char *name = NODE_TEXT(report, "site");
    Node *site = node_new(arena, NODE_MAP, nullptr);
    put_short(arena, site, "site", *name ? name : from, LONGEST_NAME);
    put_short(arena, site, "from", from, LONGEST_MESSAGE);
    node_put_string(arena, site, "state", report ? state_of(worst) : "Unreadable");
    put_short(arena, site, "revision", NODE_TEXT(worst, "revision"), LONGEST_NAME);
    put_short(arena, site, "generatedAt", NODE_TEXT(report, "generatedAt"), LONGEST_NAME);
    put_short(arena, site, "message", message, LONGEST_MESSAGE);
    node_put_bool(arena, site, "running", node_bool(node_find(report, "running"), false));
    Node *list = node_new(arena, NODE_LIST, nullptr);
    node_put_int(arena, site, "findings", list_apps(arena, list, apps));
    node_put(arena, site, "apps", list);
    vector_push(arena, &fleet->sites, site);
}

void fleet_add_unreadable(FleetSummary *fleet, const char *from, Error *error) {
    add_site(fleet, from, nullptr, error->message);
    error_free(error);
}

static Error *parse_report(Arena *scratch, const char *text, size_t length, Node **out_report) {
    size_t mark_length = strlen(BYTE_ORDER_MARK);
    size_t skipped =
        length >= mark_length && memcmp(text, BYTE_ORDER_MARK, mark_length) == 0 ? mark_length : 0;
    TRY(json_parse(scratch, text + skipped, length - skipped, out_report));
    if (node_int(node_find(*out_report, "format"), REPORT_FORMAT) > REPORT_FORMAT)
        return error_new(ERROR_INVALID, "it is in the format of a newer syncd");
    if (!node_is_list(node_find(*out_report, "apps")))
        return error_new(ERROR_INVALID, "it is not a report of syncd");
    return nullptr;
}

void fleet_add_report(FleetSummary *fleet, const char *from, const char *text, size_t length) {
    AUTO_ARENA Arena scratch = {};
    Node *report = nullptr;
    Error *error = parse_report(&scratch, text, length, &report);
    if (error) {
        fleet_add_unreadable(fleet, from, error);
        return;
    }
    const Node *worst = worst_app(node_find(report, "apps"));
    add_site(fleet, from, report, describe_trouble(&scratch, report, worst));
}

static int compare_sites(const void *left, const void *right) {
    if (rank_of(left) != rank_of(right))
        return rank_of(left) - rank_of(right);
    int64_t left_findings = node_int(node_find(left, "findings"), 0);
    int64_t right_findings = node_int(node_find(right, "findings"), 0);
    if (left_findings != right_findings)
        return left_findings > right_findings ? -1 : 1;
    int by_remark =
        text_is_empty(NODE_TEXT(left, "message")) - text_is_empty(NODE_TEXT(right, "message"));
    return by_remark != 0 ? by_remark
                          : strverscmp(NODE_TEXT(left, "site"), NODE_TEXT(right, "site"));
}

Node *fleet_document(FleetSummary *fleet) {
    vector_sort(&fleet->sites, compare_sites);
    Node *document = node_new(fleet->arena, NODE_MAP, nullptr);
    Node *list = node_put_list(fleet->arena, document, "sites");
    VECTOR_EACH (Node, site, &fleet->sites)
        node_append(fleet->arena, list, site);
    return document;
}
