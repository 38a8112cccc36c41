/* The part of update.h that `syncctl check` asks for. */
#include "agent/git/attempt.h"
#include "agent/git/url.h"
#include "agent/git/verify.h"

static Error *probe_url(Arena *arena, const SourceConfig *source, Buffer *summary) {
    AUTO_REMOTE Remote *remote = nullptr;
    TRY(remote_open(arena, source, &remote));
    buffer_format(summary, "%s answers", url_redact(arena, source->url));
    if (source->ref.commit) {
        Vector refs = {};
        return remote_list(remote, (const char *const[]){"HEAD", nullptr}, &refs);
    }
    const Ref *ref = nullptr;
    TRY(remote_choose(remote, &source->ref, &ref));
    buffer_format(summary, ": %s is at %.12s", ref->name, ref->id);
    return nullptr;
}

static Error *probe_inbox(Arena *arena, const SourceConfig *source, Buffer *summary) {
    if (summary->length > 0)
        buffer_append_text(summary, "; ");
    Vector paths = {};
    AUTO_ERROR Error *error = inbox_list(arena, source->inbox, &paths);
    if (error && !source->url)
        return TAKE(error);
    if (error)
        buffer_append_text(summary, error->message);
    else
        buffer_format(summary, "the inbox %s holds %zu file%s", source->inbox, paths.count,
                      paths.count == 1 ? "" : "s");
    return nullptr;
}

Error *source_probe(Arena *arena, const SourceConfig *source, Buffer *out_summary) {
    TRY(verify_check_keys(source));
    if (source->url)
        TRY(probe_url(arena, source, out_summary));
    if (source->inbox)
        return probe_inbox(arena, source, out_summary);
    if (!source->url)
        buffer_append_text(out_summary, "it is fed by syncctl import");
    return nullptr;
}
