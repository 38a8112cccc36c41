/* file.h: whole files and folders of the host. */
#pragma once

#include <sys/types.h>

#include "transform/base/buffer.h"
#include "transform/base/error.h"

/* Appends the file to `out`. A file over `limit` bytes is refused. */
[[nodiscard]] Error *file_read(const char *path, size_t limit, Buffer *out);
/* Replaces the file, so that after a power cut it holds either the old or the new bytes. */
[[nodiscard]] Error *file_replace(const char *path, const void *bytes, size_t length, mode_t mode);
/* Writes everything to a blocking descriptor. */
[[nodiscard]] Error *descriptor_write(int descriptor, const void *bytes, size_t length);
/* Appends all that a blocking descriptor gives, up to `limit` bytes. */
[[nodiscard]] Error *descriptor_read(int descriptor, size_t limit, Buffer *out);
/* Makes the folder and any missing parents. */
[[nodiscard]] Error *folder_make(const char *path, mode_t mode);
/* Removes a folder with its contents, following no link. An absent one is no error. */
[[nodiscard]] Error *folder_remove(const char *path);
