/* The calls of fetch.h that block, for syncctl. */
#include "agent/worker/fetch.h"
#include "agent/worker/fetch_wire.h"
#include "transform/tree/json.h"

Error *fetch_check(const SourceConfig *source, Buffer *out_summary) {
    AUTO_ARENA Arena arena = {};
    Node *body = nullptr;
    const WorkerRequest work = fetch_wire_request(&arena, "probe", source, &body);
    return worker_call(&work, out_summary);
}

Error *fetch_reports(Arena *arena, const SourceConfig *source, const char *prefix,
                     Node **out_reports) {
    Node *body = nullptr;
    const WorkerRequest work = fetch_wire_request(arena, "read-reports", source, &body);
    node_put_string(arena, body, "prefix", prefix);
    AUTO_BUFFER Buffer answer = {};
    TRY(worker_call(&work, &answer));
    return json_parse(arena, buffer_text(&answer), answer.length, out_reports);
}
