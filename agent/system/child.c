/* The blocking half of child.h. The other is in child_loop.c, so that this links no event loop. */
#include "agent/system/child.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/system/collector.h"
#include "agent/system/file.h"

void child_result_clear(ChildResult *result) {
    buffer_clear(&result->output);
    buffer_clear(&result->messages);
}

Error *child_run(const ChildOptions *options, ChildResult *out) {
    CLEANUP(collector_clear) Collector collector;
    Error *error = collector_start(&collector, options);
    for (bool done = false; !error && !done;)
        error = collector_step(&collector, true, &done);
    *out = collector.result;
    collector.result = (ChildResult){};
    return error;
}

Error *memory_file(const void *bytes, size_t length, int *out_descriptor) {
    AUTO_CLOSE int file = memfd_create("syncd", MFD_CLOEXEC);
    if (file < 0 || fchmod(file, S_IRUSR | S_IWUSR) < 0)
        return error_from_errno("cannot make a file in memory");
    TRY(descriptor_write(file, bytes, length));
    lseek(file, 0, SEEK_SET);
    *out_descriptor = file;
    file = -1;
    return nullptr;
}
