/* Reads the start of a bundle, and chooses among its refs. */
#include <assert.h>

#include "agent/git/bundle_header.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    AUTO_ARENA Arena arena = {};
    BundleHeader header;
    AUTO_ERROR Error *error = bundle_header_parse(&arena, (const char *)bytes, length, &header);
    if (error)
        return 0;
    assert(header.length <= length);
    VECTOR_EACH (const char, commit, &header.prerequisites)
        assert(is_object_id(commit, ID_LENGTH));
    VECTOR_EACH (const Ref, ref, &header.refs)
        assert(is_object_id(ref->id, ID_LENGTH) && ref_name_is_valid(ref->name));
    refs_choose(&arena, &header.refs, &(SourceRef){.semver = ">=0.0.0-0"});
    return 0;
}
