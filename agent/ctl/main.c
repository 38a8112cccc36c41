/* main.c: syncctl. Finds the verb, checks its command line and turns its outcome into a status. */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "agent/ctl/help.h"
#include "agent/ctl/output.h"
#include "transform/base/text.h"

static Error *check_line(Command *command, const Verb *verb, int argument_count) {
    for (OptionId id = 0; id < OPTION_COUNT; id++)
        if (command->options[id] && !((verb->options | COMMON_OPTIONS) & (1U << id)))
            return error_new(ERROR_USAGE, "%s has no option --%s", verb->name,
                             option_table[id].name);
    if (argument_count < verb->min_arguments)
        return error_new(ERROR_USAGE, "%s needs %s", verb->name, verb->arguments);
    if (argument_count > verb->max_arguments)
        return error_new(ERROR_USAGE, "too many arguments: %s takes %s", verb->name,
                         *verb->arguments ? verb->arguments : "none");
    const char *format = command->options[OPTION_OUTPUT];
    if (format && !TEXT_IS_ONE_OF(format, "json", "text"))
        return error_new(ERROR_USAGE, "unknown output format \"%s\": use text or json", format);
    command->json = text_equal(format, "json");
    return nullptr;
}

static int show_help_of_raw_verb(const Verb *verb) {
    char *line[] = {(char *)verb->name, "--help", nullptr};
    return verb->run_raw(2, line);
}

static Error *run_verb(Command *command, const Verb *verb, int argc, char **argv) {
    if (verb->run_raw) {
        command->exit_status = command->options[OPTION_HELP]
                                   ? show_help_of_raw_verb(verb)
                                   : verb->run_raw(options_remove_common(argc, argv), argv);
        return nullptr;
    }
    int argument_count = 0;
    Error *error = options_parse_rest(command, argc, argv, &argument_count);
    if (!error && command->options[OPTION_HELP]) {
        help_print_verb(verb);
        return nullptr;
    }
    if (!error)
        error = check_line(command, verb, argument_count);
    if (error)
        return error_hint(error, "Run \"syncctl %s --help\" for examples.", verb->name);
    return verb->run(command);
}

static Error *run(Command *command, int argc, char **argv) {
    int at = 0;
    TRY(options_parse_leading(command, argc, argv, &at));
    if (command->options[OPTION_VERSION] || text_equal(argv[at], "version")) {
        puts("syncctl " SYNCD_VERSION);
        return nullptr;
    }
    if (text_equal(argv[at], "help")) {
        command->options[OPTION_HELP] = "";
        at++;
    }
    if (at == argc && command->options[OPTION_HELP]) {
        help_print_overview();
        return nullptr;
    }
    if (at == argc)
        return error_hint(error_new(ERROR_USAGE, "no command was given"),
                          "Try \"syncctl status\", or \"syncctl --help\" for the list.");
    const Verb *verb = nullptr;
    TRY(verb_find(argv[at], &verb));
    optind = 0; /* A raw verb starts getopt afresh. */
    return run_verb(command, verb, argc - at, argv + at);
}

int main(int argc, char **argv) {
    AUTO_ARENA Arena arena = {};
    Command command = {.arena = &arena};
    AUTO_ERROR Error *error = run(&command, argc, argv);
    if (!error && (fflush(stdout) != 0 || ferror(stdout)))
        error = error_from_errno("cannot write the output");
    if (!error)
        return command.exit_status;
    output_message("%s", error->message);
    return error->kind == ERROR_USAGE ? EXIT_USAGE : EXIT_FAILURE;
}
