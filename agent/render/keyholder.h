/* keyholder.h: a process that holds the age keys and runs sops, and does nothing else.
 * It splits off before the render is confined, so the code that parses a commit can neither read
 * the key file nor start a program. Plain text passes only through memory. */
#pragma once

#include <sys/types.h>

#include "agent/config/source.h"
#include "transform/base/pack.h"

typedef struct {
    pid_t process; /* 0: not started. */
    int socket;
} Keyholder;

typedef enum {
    SOPS_JSON,
    SOPS_YAML,
    SOPS_DOTENV,
    SOPS_INI,
    SOPS_BINARY,
} SopsFormat;

/* `key_file` and `keys` may each be nullptr. Neither is looked at before the first request. */
[[nodiscard]] Error *keyholder_start(const char *key_file, const char *keys, Keyholder *out);
/* Appends the plain form of a document, whose `sops` section the caller has vetted. */
[[nodiscard]] Error *keyholder_decrypt(const Keyholder *keyholder, Bytes document,
                                       SopsFormat format, Buffer *out);
void keyholder_stop(Keyholder *keyholder);
