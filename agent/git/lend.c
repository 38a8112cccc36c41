#include "agent/git/lend.h"

#include <string.h>
#include <unistd.h>

#include "agent/system/child.h"

Error *lend_bytes(Arena *arena, const void *bytes, size_t length, int *out_descriptor,
                  const char **out_path) {
    TRY(memory_file(bytes, length, out_descriptor));
    /* By our own number, since ssh closes the descriptors that it inherits. */
    char self[sizeof "4294967295"] = "";
    if (readlink("/proc/self", self, sizeof self - 1) < 0)
        return error_as(error_from_errno("cannot read /proc/self"), ERROR_SYSTEM);
    *out_path = arena_format(arena, "/proc/%s/fd/%d", self, *out_descriptor);
    return nullptr;
}

Error *lend_credential(Arena *arena, const Credential *credential, int *out_descriptor,
                       const char **out_path) {
    const char *text = nullptr;
    TRY(credential_read_text(arena, credential, &text));
    text = arena_format(arena, "%s\n", text ? text : "");
    return lend_bytes(arena, text, strlen(text), out_descriptor, out_path);
}
