/* The verbs hold and release. */
#include <time.h>

#include "agent/daemon/control/call_verbs.h"
#include "agent/daemon/drift/holds.h"

typedef struct {
    Call *call;
    Vector claims;
} Search;

static void add_claim(void *context, const char *name, const ObjectRecord *record) {
    Search *search = context;
    Arena *arena = &search->call->arena;
    const App *app = daemon_app(search->call->daemon, name);
    Claim *claim = app ? map_get(&app->claims, object_key(arena, &record->id)) : nullptr;
    if (claim)
        vector_push(arena, &search->claims, claim);
}

/* Those of every app that shares the request's object. Also starts the result. */
static Error *find_claims(Call *call, Vector *out_claims) {
    Search search = {.call = call};
    TRY(store_find_objects(call->daemon->store, NODE_TEXT(call->request, "object"),
                           call_text(call, "namespace"), call->app, add_claim, &search));
    *out_claims = search.claims;
    call->memo = node_new(&call->arena, NODE_MAP, nullptr);
    node_put_list(&call->arena, call->memo, "holds");
    return nullptr;
}

static void list_hold(Call *call, const Claim *claim, const Hold *hold) {
    Arena *arena = &call->arena;
    Node *item = node_append_map(arena, node_find(call->memo, "holds"));
    node_put_string(arena, item, "app", claim->app->record.name);
    node_put_string(arena, item, "object", object_label(arena, &claim->record.id));
    node_put_string(arena, item, "path", hold->record.path);
    node_put_int(arena, item, "until", hold->record.until);
}

Error *call_hold(Call *call) {
    int64_t seconds = node_int(node_find(call->request, "seconds"), 0);
    if (seconds <= 0 || seconds > UINT32_MAX)
        return error_new(ERROR_USAGE, "a hold needs an expiry, such as --for 2h");
    const HoldRecord record = {.path = NODE_TEXT(call->request, "path"),
                               .seconds = seconds,
                               .until = time(nullptr) + seconds};
    Vector claims = {};
    TRY(find_claims(call, &claims));
    AUTO_ERROR Error *refusal = nullptr;
    VECTOR_EACH (Claim, claim, &claims) {
        Error *error = holds_check_path(claim, record.path);
        if (error) {
            error_free(refusal);
            refusal = error;
        } else {
            list_hold(call, claim, holds_put(claim, &record));
        }
    }
    bool is_held = node_count(node_find(call->memo, "holds")) > 0;
    call_answer(call, is_held ? nullptr : TAKE(refusal), call->memo);
    return nullptr;
}

static Error *conclude_release(Call *call, Node **out_result) {
    *out_result = call->memo;
    return nullptr;
}

Error *call_release(Call *call) {
    const char *path = call_text(call, "path");
    Vector claims = {};
    TRY(find_claims(call, &claims));
    VECTOR_EACH (Claim, claim, &claims) {
        for (size_t i = claim->holds.count; i-- > 0;) {
            Hold *hold = claim->holds.items[i];
            if (path && !hold_is_on(claim, hold, path))
                continue;
            list_hold(call, claim, hold);
            holds_end(claim, hold);
            /* The answer waits for this app alone to put git's value back. */
            call->app = arena_strdup(&call->arena, claim->app->record.name);
            call->conclude = conclude_release;
        }
    }
    if (!call->conclude)
        call_answer(call, nullptr, call->memo);
    return nullptr;
}
