/* The children behind fetch.h and bases.h. */
#include "agent/git/base_fetch.h"
#include "agent/git/reports.h"
#include "agent/worker/fetch_wire.h"
#include "transform/tree/json.h"

static Error *run_fetch(Arena *arena, const Node *body, Buffer *answer) {
    const FetchRequest request = fetch_request_from_node(arena, body);
    FetchResult result = {};
    TRY(source_update(arena, &request, &result));
    json_write(answer, fetch_result_to_node(arena, &result), 0);
    return nullptr;
}

static Error *run_base(Arena *arena, const Node *body, [[maybe_unused]] Buffer *answer) {
    const SourceConfig source = fetch_wire_source(body);
    bool is_for_person = node_bool(node_find(body, "forPerson"), false);
    return base_fetch(arena, is_for_person ? nullptr : &source, NODE_TEXT(body, "cache"),
                      NODE_TEXT(body, "url"));
}

static Error *run_probe(Arena *arena, const Node *body, Buffer *answer) {
    const SourceConfig source = fetch_wire_source(body);
    return source_probe(arena, &source, answer);
}

static Error *run_push_report(Arena *arena, const Node *body, [[maybe_unused]] Buffer *answer) {
    const SourceConfig source = fetch_wire_source(body);
    return report_push(arena, &source, NODE_TEXT(body, "ref"), NODE_TEXT(body, "report"));
}

static Error *run_read_reports(Arena *arena, const Node *body, Buffer *answer) {
    const SourceConfig source = fetch_wire_source(body);
    Node *reports = nullptr;
    TRY(reports_fetch(arena, &source, NODE_TEXT(body, "prefix"), &reports));
    json_write(answer, reports, 0);
    return nullptr;
}

const WorkerType fetch_worker = {"fetch", run_fetch};
const WorkerType base_worker = {"base", run_base};
const WorkerType probe_worker = {"probe", run_probe};
const WorkerType push_report_worker = {"push-report", run_push_report};
const WorkerType read_reports_worker = {"read-reports", run_read_reports};
