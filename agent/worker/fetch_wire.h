/* fetch_wire.h: the requests and answers of the workers that talk to git servers. */
#pragma once

#include "agent/git/update.h"
#include "agent/worker/worker.h"

extern const WorkerType fetch_worker;
extern const WorkerType base_worker;
extern const WorkerType probe_worker;
extern const WorkerType push_report_worker;
extern const WorkerType read_reports_worker;

/* A request whose body holds the source; the caller adds the rest to *out_body. */
WorkerRequest fetch_wire_request(Arena *arena, const char *name, const SourceConfig *source,
                                 Node **out_body);
/* The source of such a request. */
SourceConfig fetch_wire_source(const Node *body);

/* What is read borrows the node's strings. */
void fetch_request_to_node(Arena *arena, const FetchRequest *request, Node *body);
FetchRequest fetch_request_from_node(Arena *arena, const Node *body);
Node *fetch_result_to_node(Arena *arena, const FetchResult *result);
FetchResult fetch_result_from_node(Arena *arena, const Node *node);
