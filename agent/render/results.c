#include "agent/render/results.h"

#include <string.h>

static bool search(Bytes packed, const Sha256 *question, Buffer *out) {
    Unpacker in = {.rest = packed};
    while (unpack_has_more(&in)) {
        Bytes digest = unpack_bytes(&in);
        Bytes answer = unpack_bytes(&in);
        if (digest.length == SHA256_SIZE &&
            memcmp(digest.data, question->bytes, SHA256_SIZE) == 0) {
            buffer_append(out, answer.data, answer.length);
            return true;
        }
    }
    return false;
}

bool results_find(Results *results, const Sha256 *question, Buffer *out) {
    if (search(buffer_bytes(&results->kept), question, out))
        return true;
    size_t start = out->length;
    if (!search(results->earlier, question, out))
        return false;
    results_keep(results, question, (Bytes){buffer_text(out) + start, out->length - start});
    return true;
}

void results_keep(Results *results, const Sha256 *question, Bytes answer) {
    pack_bytes(&results->kept, (Bytes){(const char *)question->bytes, SHA256_SIZE});
    pack_bytes(&results->kept, answer);
}
