/* Reads any text as an untrusted kubeconfig, which must never lead to a file or a program. */
#include <stdlib.h>

#include "agent/kube/kubeconfig.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    AUTO_ARENA Arena arena = {};
    KubeconfigSource source = {.text = arena_copy(&arena, bytes, length)};
    Kubeconfig config = {};
    Vector files = {};
    error_free(kubeconfig_load(&arena, &source, &config, &files));
    if (files.count > 0 || config.exec.argv.count > 0)
        abort();
    return 0;
}
