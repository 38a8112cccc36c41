/* The verb import. */
#include "agent/daemon/control/call_verbs.h"
#include "transform/base/text.h"

static bool takes_bundles(const GitSource *source) {
    return source_config(source)->inbox || !source_config(source)->url;
}

/* Unless one is named: the only source, or the only one that is meant for bundles. */
static Error *choose_source(const Call *call, GitSource **out_source) {
    const Vector *sources = &call->daemon->sources;
    const char *name = call_text(call, "source");
    AUTO_BUFFER Buffer names = {};
    size_t count = 0;
    VECTOR_EACH (GitSource, source, sources) {
        const char *own = source_config(source)->name;
        buffer_format(&names, "%s%s", names.length ? ", " : "", own);
        if (name ? text_equal(name, own) : sources->count == 1 || takes_bundles(source)) {
            *out_source = source;
            count++;
        }
    }
    if (count == 1)
        return nullptr;
    Error *error =
        name ? error_new(ERROR_USAGE, "there is no source \"%s\"", name)
             : error_new(ERROR_USAGE, "say which source the bundle is for, with --source");
    return error_hint(error, "The sources are: %s.", buffer_text(&names));
}

static Error *conclude(Call *call, Node **out_result) {
    *out_result = call->memo;
    return nullptr;
}

static void on_imported(void *context, Error *error, const FetchResult *result, bool moved) {
    Call *call = context;
    call->job = nullptr;
    if (error) {
        call_answer(call, error, nullptr);
        return;
    }
    Arena *arena = &call->arena;
    node_put_string(arena, call->memo, "revision", result->commit);
    node_put_string(arena, call->memo, "subject", result->subject);
    node_put_bool(arena, call->memo, "moved", moved);
    Node *notes = node_put_list(arena, call->memo, "notes");
    VECTOR_EACH (const char, note, &result->notes)
        node_append_string(arena, notes, note);
    call->conclude = conclude;
    daemon_review(call->daemon);
}

static void cancel_import(void *job) {
    source_import_cancel(job);
}

Error *call_import(Call *call) {
    if (call->file < 0)
        return error_new(ERROR_USAGE, "no file came with the request");
    GitSource *source = nullptr;
    TRY(choose_source(call, &source));
    call->memo = node_new(&call->arena, NODE_MAP, nullptr);
    node_put_string(&call->arena, call->memo, "source", source_config(source)->name);
    call->job =
        source_import(source, call->file, NODE_TEXT(call->request, "name"), on_imported, call);
    call->cancel = cancel_import;
    return nullptr;
}
