/* lend.h: handing keys and signatures to ssh, ssh-keygen and gpgv without writing to disk. */
#pragma once

#include "agent/config/source.h"

/* Puts the bytes in a file in memory, and gives a path by which our children can open it for as
 * long as the descriptor stays open. */
[[nodiscard]] Error *lend_bytes(Arena *arena, const void *bytes, size_t length, int *out_descriptor,
                                const char **out_path);
/* The same for a credential's text. The copy has the line ends and the permissions that OpenSSH
 * insists on, whatever the original has. */
[[nodiscard]] Error *lend_credential(Arena *arena, const Credential *credential,
                                     int *out_descriptor, const char **out_path);
