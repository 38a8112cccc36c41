/* Reads the input as a server's answer, a remote base, a submodule's URL and a range. */
#include <assert.h>

#include "agent/git/base_spec.h"
#include "agent/git/packet.h"
#include "agent/git/refs.h"
#include "agent/git/semver.h"
#include "agent/git/url.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

static Error *on_packet(void *arena, const char *bytes, size_t length) {
    ref_parse(arena, bytes, length);
    return nullptr;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    AUTO_ARENA Arena arena = {};
    const char *text = arena_copy(&arena, length ? (const void *)bytes : "", length);
    CLEANUP(packet_reader_clear) PacketReader reader = {.handler = on_packet, .context = &arena};
    AUTO_ERROR Error *error = packet_reader_feed(&reader, text, length / 2);
    if (!error)
        error = packet_reader_feed(&reader, text + length / 2, length - length / 2);

    BaseSpec spec;
    error_free(base_spec_parse(&arena, text, &spec));
    url_resolve(&arena, text, "../../library");
    Url url;
    AUTO_ERROR Error *refusal = url_parse(&arena, text, &url);
    assert(refusal || (url.host[0] != '-' && url.path[0] != '-'));

    semver_matches(text, "1.2.3-rc.1");
    assert(semver_compare(text, text) == 0);
    return 0;
}
