/* The blocking side of render.h, apart so that syncctl links no event loop. */
#include "agent/worker/render_wire.h"

static Error *redeem(RenderTicket *ticket, Rendering **out_rendering) {
    Rendering *rendering = nullptr;
    while (!rendering) {
        AUTO_BUFFER Buffer answer = {};
        WorkerRequest request = render_ticket_request(ticket);
        TRY(worker_call(&request, &answer));
        TRY(render_ticket_read(ticket, buffer_bytes(&answer), &rendering, &request));
        if (!rendering)
            TRY(worker_call(&request, &answer));
    }
    *out_rendering = rendering;
    return nullptr;
}

Error *render_call(const RenderRequest *request, Rendering **out_rendering) {
    RenderTicket ticket = {};
    render_ticket_make(&ticket, request);
    Error *error = redeem(&ticket, out_rendering);
    arena_free(&ticket.arena);
    return error;
}
