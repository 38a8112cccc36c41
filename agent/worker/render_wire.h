/* render_wire.h: what passes between render.h's callers and the workers that do the work. */
#pragma once

#include "agent/worker/render.h"
#include "transform/base/digest.h"
#include "transform/base/pack.h"

extern const WorkerType render_worker;
/* Is asked {"apps": [render request...]} about one commit of one mirror. Its answer has, for each
 * app, the packed answer "unchanged", or no bytes. */
extern const WorkerType compare_worker;
/* Is asked {"cache": folder, "chart": an entry of helmCharts}, and pulls that chart. */
extern const WorkerType chart_worker;

struct RenderMemo {
    Sha256 settings; /* Of all in the request but the commit. */
    Buffer inputs;   /* See agent/render/inputs.h. */
    Buffer results;  /* See agent/render/results.h. */
};

/* The first number of an answer. */
typedef enum {
    ANSWER_RENDERED,
    ANSWER_UNCHANGED,
    ANSWER_NEEDS_BASE,  /* Then its URL. */
    ANSWER_NEEDS_CHART, /* Then its entry, as JSON. */
} AnswerType;

/* One render, as its caller sees it. It may take several workers. */
typedef struct {
    Arena arena;
    Node *body;
    Sha256 settings;
    SourceConfig source; /* With the credentials, which the render worker does not get. */
    Vector fetched;      /* What was missing so far. */
} RenderTicket;

/* The ticket borrows nothing. The caller frees its arena. */
void render_ticket_make(RenderTicket *ticket, const RenderRequest *request);
WorkerRequest render_ticket_request(const RenderTicket *ticket);
/* Reads the render worker's answer. If that leaves *out_rendering nullptr, the caller runs
 * *out_fetch, and then the render again. */
[[nodiscard]] Error *render_ticket_read(RenderTicket *ticket, Bytes answer,
                                        Rendering **out_rendering, WorkerRequest *out_fetch);

/* The worker's view of a body. It has the parts of the app and the source that a render reads. */
RenderRequest render_request_from_node(Arena *arena, const Node *body);
/* The "inputs" or "results" of the caller's memo; no bytes if the body has none. */
Bytes render_request_memo(Arena *arena, const Node *body, const char *key);
