/* verbs.h: the table of verbs. Dispatch, argument checks and the help all read it.
 * To add one, write its file, declare it here and give it a row in verbs.c. */
#pragma once

#include "agent/ctl/options.h"

typedef struct {
    const char *name;
    const char *arguments; /* As the help shows them. */
    int min_arguments;
    int max_arguments;
    unsigned options; /* Beside COMMON_OPTIONS. */
    const char *summary;
    const char *description;
    const char *examples; /* One a line. */
    /* A returned Error is printed, and decides the exit status. */
    Error *(*run)(Command *command);
    /* In place of `run`, for a verb with options and help of its own. Returns the exit status. */
    int (*run_raw)(int argc, char **argv);
} Verb;

/* Ends with a row that has no name. */
extern const Verb verb_table[];

/* An unknown name is an ERROR_USAGE with a suggestion. */
[[nodiscard]] Error *verb_find(const char *name, const Verb **out_verb);

[[nodiscard]] Error *verb_status(Command *command);
[[nodiscard]] Error *verb_diff(Command *command);
[[nodiscard]] Error *verb_sync(Command *command);
[[nodiscard]] Error *verb_blame(Command *command);
[[nodiscard]] Error *verb_history(Command *command);
[[nodiscard]] Error *verb_rollback(Command *command);
[[nodiscard]] Error *verb_suspend(Command *command);
[[nodiscard]] Error *verb_resume(Command *command);
[[nodiscard]] Error *verb_hold(Command *command);
[[nodiscard]] Error *verb_release(Command *command);
[[nodiscard]] Error *verb_prune(Command *command);
[[nodiscard]] Error *verb_adopt(Command *command);
[[nodiscard]] Error *verb_import(Command *command);
[[nodiscard]] Error *verb_images(Command *command);
[[nodiscard]] Error *verb_report(Command *command);
[[nodiscard]] Error *verb_fleet(Command *command);
[[nodiscard]] Error *verb_check(Command *command);
int verb_build(int argc, char **argv);
