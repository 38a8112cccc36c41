/* A remote on a server: the client's side of git's protocol, versions 2 and 0.
 * libgit2 speaks only version 0, in which every poll and fetch downloads every ref. */
#include <string.h>

#include "agent/git/pack.h"
#include "agent/git/transport.h"
#include "transform/base/text.h"

enum {
    BAND_DATA = 1,
    BAND_ERROR = 3,
};

static Error *exchange(Remote *remote, const Buffer *request, PacketHandler *handler,
                       void *context) {
    Connection *connection = remote->connection;
    CLEANUP(packet_reader_clear) PacketReader reader = {.handler = handler, .context = context};
    uint64_t before = connection->bytes_received;
    Error *error = connection->exchange(connection, request, &reader);
    remote->bytes_received += connection->bytes_received - before;
    return error;
}

static void disconnect(Remote *remote) {
    if (remote->connection)
        remote->connection->close(remote->connection);
    remote->connection = nullptr;
    remote->speaks_v2 = false;
    remote->capabilities = remote->advertised = (Vector){};
}

/* Splits "fetch=shallow filter" too, so that a feature is found like any other capability. */
static void add_capabilities(Remote *remote, const char *bytes, size_t length) {
    char *words = arena_copy(remote->arena, bytes, length);
    if (text_starts_with(words, "fetch="))
        words += strlen("fetch=");
    char *rest = nullptr;
    for (char *word = strtok_r(words, " \n", &rest); word; word = strtok_r(nullptr, " \n", &rest))
        vector_push(remote->arena, &remote->capabilities, word);
}

static bool server_can(const Remote *remote, const char *capability) {
    return vector_contains_text(&remote->capabilities, capability);
}

static Error *on_greeting(void *context, const char *bytes, size_t length) {
    Remote *remote = context;
    if (remote->speaks_v2 || packet_starts_with(bytes, length, "version 2")) {
        remote->speaks_v2 = true;
        add_capabilities(remote, bytes, length);
        return nullptr;
    }
    const char *nul = memchr(bytes, '\0', length);
    if (nul)
        add_capabilities(remote, nul + 1, length - (size_t)(nul + 1 - bytes));
    const Ref *ref = ref_parse(remote->arena, bytes, length);
    if (ref)
        vector_push(remote->arena, &remote->advertised, ref);
    return nullptr;
}

static Error *connect_to(Remote *remote, const char *service) {
    if (remote->connection)
        return nullptr;
    Connection *connection = nullptr;
    if (remote->url.scheme == URL_SSH)
        TRY(connection_open_ssh(remote->arena, &remote->source, &remote->url, service,
                                &connection));
    else
        TRY(connection_open_http(remote->arena, &remote->source, &remote->url, service,
                                 &connection));
    remote->connection = connection;
    TRY(exchange(remote, nullptr, on_greeting, remote));
    if (server_can(remote, "object-format=sha256"))
        return error_new(ERROR_INVALID, "repositories with SHA-256 ids are not supported");
    return nullptr;
}

typedef struct {
    Arena *arena;
    Vector refs;
} Listing;

static Error *on_listed(void *context, const char *bytes, size_t length) {
    Listing *listing = context;
    const Ref *ref = ref_parse(listing->arena, bytes, length);
    if (ref)
        vector_push(listing->arena, &listing->refs, ref);
    return nullptr;
}

static Error *list(Remote *remote, const char *const *patterns, Vector *out_refs) {
    TRY(connect_to(remote, UPLOAD_PACK));
    Listing listing = {.arena = remote->arena, .refs = remote->advertised};
    if (remote->speaks_v2) {
        AUTO_BUFFER Buffer request = {};
        packet_format(&request, "command=ls-refs\n");
        buffer_append_text(&request, PACKET_DELIMITER);
        for (const char *const *pattern = patterns; *pattern; pattern++)
            packet_format(&request, "ref-prefix %.*s\n", (int)strcspn(*pattern, "*"), *pattern);
        buffer_append_text(&request, PACKET_FLUSH);
        TRY(exchange(remote, &request, on_listed, &listing));
    }
    VECTOR_EACH (const Ref, ref, &listing.refs)
        if (ref_matches(ref->name, patterns))
            vector_push(remote->arena, out_refs, ref);
    return nullptr;
}

/* Both versions say all that they have at once, so a fetch takes one round trip. */
static void write_haves(const Wish *wish, Buffer *request) {
    VECTOR_EACH (const char, id, &wish->haves)
        packet_format(request, "have %s\n", id);
    packet_format(request, "done\n");
}

static void write_fetch_v2(const Remote *remote, const Wish *wish, Buffer *request) {
    packet_format(request, "command=fetch\n");
    buffer_append_text(request, PACKET_DELIMITER);
    packet_format(request, "thin-pack\n");
    packet_format(request, "ofs-delta\n");
    packet_format(request, "no-progress\n");
    if (wish->tips_only && server_can(remote, "shallow"))
        packet_format(request, "deepen 1\n");
    VECTOR_EACH (const char, id, &wish->ids)
        packet_format(request, "want %s\n", id);
    write_haves(wish, request);
    buffer_append_text(request, PACKET_FLUSH);
}

static Error *write_fetch_v0(const Remote *remote, const Wish *wish, Buffer *request) {
    static const char *const useful[] = {"multi_ack_detailed", "thin-pack", "ofs-delta",
                                         "no-progress"};
    const char *band = server_can(remote, "side-band-64k") ? "side-band-64k" : "side-band";
    if (!server_can(remote, band))
        return error_new(ERROR_INVALID, "the server is too old: it lacks side-band");
    AUTO_BUFFER Buffer chosen = {};
    buffer_format(&chosen, " %s", band);
    for (size_t i = 0; i < ARRAY_LENGTH(useful); i++)
        if (server_can(remote, useful[i]))
            buffer_format(&chosen, " %s", useful[i]);
    VECTOR_EACH (const char, id, &wish->ids)
        packet_format(request, "want %s%s\n", id, request->length == 0 ? chosen.data : "");
    buffer_append_text(request, PACKET_FLUSH);
    write_haves(wish, request);
    return nullptr;
}

/* Acknowledgements and section headers are text, and tell us nothing that we need. */
static Error *on_pack_packet(void *context, const char *bytes, size_t length) {
    if (bytes[0] == BAND_ERROR)
        return packet_complaint(ERROR_TRANSIENT, bytes + 1, length - 1);
    return bytes[0] == BAND_DATA && length > 1 ? pack_receive(context, bytes + 1, length - 1)
                                               : nullptr;
}

static Error *fetch(Remote *remote, Mirror *mirror, const Wish *wish) {
    TRY(connect_to(remote, UPLOAD_PACK));
    AUTO_BUFFER Buffer request = {};
    if (remote->speaks_v2)
        write_fetch_v2(remote, wish, &request);
    else
        TRY(write_fetch_v0(remote, wish, &request));
    AUTO_PACK_RECEIVER PackReceiver receiver = pack_receiver_for(mirror);
    TRY(exchange(remote, &request, on_pack_packet, &receiver));
    if (!remote->speaks_v2) /* The conversation is over. */
        disconnect(remote);
    return pack_receive_finish(&receiver);
}

static Error *on_push_status([[maybe_unused]] void *context, const char *bytes, size_t length) {
    if (packet_starts_with(bytes, length, "unpack ok") || packet_starts_with(bytes, length, "ok "))
        return nullptr;
    return packet_complaint(ERROR_DENIED, bytes, length);
}

static Error *send_ref(Remote *remote, Mirror *mirror, const Ref *ref) {
    TRY(connect_to(remote, RECEIVE_PACK));
    const Ref *old = refs_find(&remote->advertised, ref->name);
    if (old && text_equal(old->id, ref->id))
        return nullptr;
    AUTO_PACK_PLAN PackPlan plan = {.from = mirror->repository};
    TRY(pack_plan_add_snapshot(&plan, ref->id));
    CLEANUP(git_buf_dispose) git_buf pack = {};
    if (git_packbuilder_write_buf(&pack, plan.builder) < 0)
        return library_error(ERROR_SYSTEM, "cannot make a pack");

    AUTO_BUFFER Buffer request = {};
    packet_format(&request, "%s %s %s%c report-status", old ? old->id : NULL_ID, ref->id, ref->name,
                  '\0');
    buffer_append_text(&request, PACKET_FLUSH);
    buffer_append(&request, pack.ptr, pack.size);
    return exchange(remote, &request, on_push_status, nullptr);
}

static Error *push(Remote *remote, Mirror *mirror, const Ref *ref) {
    disconnect(remote);
    Error *error = send_ref(remote, mirror, ref);
    disconnect(remote);
    return error;
}

const Transport smart_transport = {list, fetch, push, disconnect};
