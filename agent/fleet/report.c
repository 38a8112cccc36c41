#include "agent/fleet/report.h"

#include <time.h>

#include "store/status.h"

enum {
    FINDINGS_KEPT = 50
};

static void trim_app(Arena *arena, Node *app) {
    Node *findings = node_find(app, "findings");
    node_put_int(arena, app, "findingCount", (int64_t)node_count(findings));
    while (node_count(findings) > FINDINGS_KEPT)
        node_remove(node_at(findings, node_count(findings) - 1));
    /* A sync that changes nothing moves these, and must not cost a push. */
    node_remove(node_find(app, "changedAt"));
    node_remove(node_find(app, "syncedAt"));
}

Node *report_from_status(Arena *arena, const char *site, Node *status) {
    Node *report = node_new(arena, NODE_MAP, nullptr);
    node_put_int(arena, report, "format", REPORT_FORMAT);
    node_put_string(arena, report, "site", site);
    node_put_string(arena, report, "version", SYNCD_VERSION);
    node_put_bool(arena, report, "running", node_bool(node_find(status, "running"), false));
    node_put_string(arena, report, "lastRun", NODE_TEXT(status, "lastRun"));
    Node *apps = node_find(status, "apps");
    node_remove(apps);
    NODE_EACH (app, apps)
        trim_app(arena, app);
    node_put(arena, report, "apps", apps);
    return report;
}

void report_stamp(Arena *arena, Node *report) {
    node_put_time(arena, report, "generatedAt", time(nullptr));
}
