#include "agent/git/bundle_header.h"

#include <string.h>

#include "transform/base/text.h"

static const char signature_v2[] = "# v2 git bundle\n";
static const char signature_v3[] = "# v3 git bundle\n";
#define SIGNATURE_LENGTH (sizeof signature_v2 - 1)

bool bundle_has_signature(const char *bytes, size_t length) {
    size_t compared = length < SIGNATURE_LENGTH ? length : SIGNATURE_LENGTH;
    return memcmp(bytes, signature_v2, compared) == 0 || memcmp(bytes, signature_v3, compared) == 0;
}

static Error *parse_capability(const char *line) {
    if (text_equal(line, "@object-format=sha1"))
        return nullptr;
    if (text_starts_with(line, "@filter="))
        return error_new(ERROR_INVALID, "it was made with --filter, so it lacks files");
    if (text_starts_with(line, "@object-format="))
        return error_new(ERROR_INVALID, "repositories with SHA-256 ids are not supported");
    return error_new(ERROR_INVALID, "it needs a feature of git that is not supported");
}

static Error *parse_line(Arena *arena, const char *bytes, size_t length, BundleHeader *header) {
    char *line = arena_copy(arena, bytes, length);
    if (line[0] == '@')
        return parse_capability(line);
    line[strcspn(line, " ")] = '\0';
    if (line[0] == '-' && is_object_id(line + 1, ID_LENGTH)) {
        vector_push(arena, &header->prerequisites, line + 1);
        return nullptr;
    }
    const Ref *ref = ref_parse(arena, bytes, length);
    if (ref)
        vector_push(arena, &header->refs, ref);
    /* A ref whose name we could not print is left out, since nothing can ask for it. */
    return is_object_id(line, ID_LENGTH) ? nullptr
                                         : error_new(ERROR_INVALID, "its header is malformed");
}

Error *bundle_header_parse(Arena *arena, const char *bytes, size_t length,
                           BundleHeader *out_header) {
    if (!bundle_has_signature(bytes, length))
        return error_new(ERROR_INVALID, "it is not a git bundle");
    BundleHeader header = {.length = SIGNATURE_LENGTH};
    for (;;) {
        const char *end = header.length < length
                              ? memchr(bytes + header.length, '\n', length - header.length)
                              : nullptr;
        if (!end)
            return error_new(ERROR_TRANSIENT, "its header is incomplete");
        const char *line = bytes + header.length;
        header.length = (size_t)(end + 1 - bytes);
        if (end == line)
            break;
        TRY(parse_line(arena, line, (size_t)(end - line), &header));
    }
    if (header.refs.count == 0)
        return error_new(ERROR_INVALID, "it holds no branch or tag");
    *out_header = header;
    return nullptr;
}
