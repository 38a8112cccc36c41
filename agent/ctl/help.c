#include "agent/ctl/help.h"

#include <stdio.h>
#include <string.h>

#include "transform/base/buffer.h"

static void print_options(unsigned options) {
    printf("\nOptions:\n");
    for (OptionId id = 0; id < OPTION_COUNT; id++) {
        const Option *option = &option_table[id];
        if (!(options & (1U << id)))
            continue;
        AUTO_BUFFER Buffer usage = {};
        if (option->letter)
            buffer_format(&usage, "-%c,", option->letter);
        AUTO_FREE char *name = must_format("%s %s", option->name, option->value ?: "");
        printf("  %-3s --%-15s %s\n", buffer_text(&usage), name, option->help);
    }
}

void help_print_overview(void) {
    printf("Usage: syncctl COMMAND [ARGUMENTS] [OPTIONS]\n\n"
           "Inspect and control syncd, which keeps Kubernetes clusters equal to git.\n\n"
           "Commands:\n");
    for (const Verb *verb = verb_table; verb->name; verb++) {
        AUTO_FREE char *usage = must_format("%s %s", verb->name, verb->arguments);
        printf("  %-25s %s\n", usage, verb->summary);
    }
    print_options(COMMON_OPTIONS | TAKES(OUTPUT) | TAKES(VERSION));
    printf("\nExit status: 0 fine; 1 failed or out of sync; 2 bad usage or "
           "configuration.\n"
           "Run \"syncctl COMMAND --help\" for a command's options and examples.\n");
}

void help_print_verb(const Verb *verb) {
    printf("Usage: syncctl %s %s%s[OPTIONS]\n\n%s\n", verb->name, verb->arguments,
           *verb->arguments ? " " : "", verb->description);
    print_options(verb->options | COMMON_OPTIONS);
    printf("\nExamples:\n");
    for (const char *line = verb->examples; *line;) {
        int length = (int)strcspn(line, "\n");
        printf("  %.*s\n", length, line);
        line += length + (line[length] == '\n');
    }
}
