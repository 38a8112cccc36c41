#include "agent/git/scratch.h"

#include <stdlib.h>

#include "agent/git/objects.h"
#include "agent/system/file.h"

Error *scratch_open(Mirror **out_mirror) {
    const char *parent = getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp";
    AUTO_FREE char *folder = must_format("%s/syncd-XXXXXX", parent);
    if (!mkdtemp(folder))
        return error_as(error_from_errno("cannot make a folder in %s", parent), ERROR_SYSTEM);
    Error *error = mirror_create(folder, out_mirror);
    if (error)
        error_free(folder_remove(folder));
    return error;
}

void scratch_close(Mirror **mirror) {
    if (*mirror)
        error_free(folder_remove((*mirror)->folder));
    mirror_close(mirror);
}
