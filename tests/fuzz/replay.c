/* replay.c: runs a fuzz target on the files named, without libFuzzer. */
#include "agent/system/file.h"
#include "tests/fuzz/fuzz.h"

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        AUTO_BUFFER Buffer input = {};
        REQUIRE(succeeded(file_read(argv[i], SIZE_MAX / 2, &input)));
        LLVMFuzzerTestOneInput((const uint8_t *)buffer_text(&input), input.length);
    }
    printf("%s: %d inputs replayed\n", argv[0], argc - 1);
    return argc > 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
