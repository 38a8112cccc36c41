/* fuzz.h: what every fuzz target defines and uses. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "transform/base/error.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Ends the process, which is how a fuzzer learns of a fault. */
#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: %s does not hold\n", __FILE__, __LINE__, #condition);          \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

/* Frees the error. */
static inline bool succeeded(Error *error) {
    bool fine = error == nullptr;
    error_free(error);
    return fine;
}
