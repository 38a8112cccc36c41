/* owner.h: running as the user who owns a folder. */
#pragma once

#include "transform/base/error.h"

/* Root becomes the folder's owner, and keeps only the right to read any file. So `sudo syncd
 * --once` can use root's kubeconfig, and leaves nothing that the service's user cannot change.
 * It does nothing for other users, or if the folder is root's or absent. */
[[nodiscard]] Error *become_owner_of(const char *folder);
