/* The blocking side of render.h, apart so that syncctl links no event loop. */
#include "agent/worker/render_wire.h"

static Error *run_order(RenderOrder *order, Rendering **out_rendering) {
    Rendering *rendering = NULL;
    while (!rendering) {
        AUTO_BUFFER Buffer answer = {0};
        WorkerRequest request = render_order_request(order);
        TRY(worker_call(&request, &answer));
        TRY(render_order_read(order, buffer_bytes(&answer), &rendering, &request));
        if (!rendering)
            TRY(worker_call(&request, &answer));
    }
    *out_rendering = rendering;
    return NULL;
}

Error *render_call(const RenderRequest *request, Rendering **out_rendering) {
    RenderOrder order = {0};
    render_order_make(&order, request);
    Error *error = run_order(&order, out_rendering);
    arena_free(&order.arena);
    return error;
}
