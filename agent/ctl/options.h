/* options.h: the options of syncctl's verbs, and the parser of the command line. */
#pragma once

#include "agent/ctl/command.h"

typedef struct {
    const char *name;
    char letter;       /* 0: none. */
    const char *value; /* Its name in the help; nullptr for a flag. */
    const char *help;
} Option;

extern const Option option_table[OPTION_COUNT];

/* A set of options is a bit mask. */
#define TAKES(name) (1U << OPTION_##name)
#define COMMON_OPTIONS (TAKES(CONFIG) | TAKES(STATE_DIR) | TAKES(HELP))

/* Reads the options that stand before the verb. *out_verb is its index in argv, or argc. */
[[nodiscard]] Error *options_parse_leading(Command *command, int argc, char **argv, int *out_verb);
/* Reads options and arguments in any order. argv[0] is the verb. */
[[nodiscard]] Error *options_parse_rest(Command *command, int argc, char **argv, int *out_count);
/* For a verb that parses its own line: removes --config and --state-dir, and returns the new
 * argc. */
int options_remove_common(int argc, char **argv);
