/* command.h: one run of syncctl, as a verb sees it.
 * Strings are borrowed from argv or the environment; the arena lasts until the verb returns. */
#pragma once

#include "transform/base/arena.h"
#include "transform/base/error.h"

enum {
    EXIT_USAGE = 2,
    MAX_ARGUMENTS = 2,
};

typedef enum {
    OPTION_NAMESPACE,
    OPTION_APP,
    OPTION_SOURCE,
    OPTION_REVISION,
    OPTION_LOCAL,
    OPTION_FOR,
    OPTION_WATCH,
    OPTION_CONFIRM,
    OPTION_OUTPUT,
    OPTION_CONFIG,
    OPTION_STATE_DIR,
    OPTION_HELP,
    OPTION_VERSION,
    OPTION_COUNT,
} OptionId;

typedef struct {
    Arena *arena;
    const char *arguments[MAX_ARGUMENTS]; /* nullptr: left out. */
    const char *options[OPTION_COUNT];    /* nullptr: not given. A flag that was given is "". */
    bool json;                            /* -o json */
    /* For a verb that has printed its result and still wants a status other than 0. */
    int exit_status;
} Command;
