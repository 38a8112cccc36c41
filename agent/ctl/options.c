#include "agent/ctl/options.h"

#include <getopt.h>
#include <string.h>

#include "transform/base/text.h"

const Option option_table[OPTION_COUNT] = {
    [OPTION_NAMESPACE] = {"namespace", 'n', "NS", "The object's namespace"},
    [OPTION_APP] = {"app", 0, "APP", "Only this app, if several share the object"},
    [OPTION_SOURCE] = {"source", 0, "NAME", "The source, if there are several"},
    [OPTION_REVISION] = {"revision", 'r', "REV", "Use this commit, branch or tag"},
    [OPTION_LOCAL] = {"local", 0, "DIR", "Use this folder in place of git"},
    [OPTION_FOR] = {"for", 0, "TIME", "How long, such as 30m or 2h"},
    [OPTION_WATCH] = {"watch", 'w', nullptr, "Keep printing as things change"},
    [OPTION_CONFIRM] = {"confirm", 0, nullptr, "Carry out what is listed"},
    [OPTION_OUTPUT] = {"output", 'o', "FORMAT", "text or json"},
    [OPTION_CONFIG] = {"config", 'c', "FILE", "Default: $SYNCD_CONFIG, or /etc/syncd/config.yaml"},
    [OPTION_STATE_DIR] = {"state-dir", 0, "DIR", "The state folder of a syncd that has no file"},
    [OPTION_HELP] = {"help", 'h', nullptr, "Show this help"},
    [OPTION_VERSION] = {"version", 'V', nullptr, "Show the version"},
};

enum {
    FIRST_LONG_CODE = 256, /* Above every letter. */
    ARGUMENT_CODE = 1,     /* What getopt returns for an argument, in its "-" mode. */
};

typedef struct {
    struct option names[OPTION_COUNT + 1];
    char *letters;
} GetoptTables;

static int code_of(OptionId id) {
    return option_table[id].letter ? option_table[id].letter : FIRST_LONG_CODE + (int)id;
}

/* Also resets getopt. */
static GetoptTables getopt_tables(Arena *arena, char mode) {
    GetoptTables tables = {};
    AUTO_BUFFER Buffer letters = {};
    buffer_format(&letters, "%c:", mode);
    for (OptionId id = 0; id < OPTION_COUNT; id++) {
        const Option *option = &option_table[id];
        int has_value = option->value ? required_argument : no_argument;
        tables.names[id] = (struct option){option->name, has_value, nullptr, code_of(id)};
        if (option->letter)
            buffer_format(&letters, "%c%s", option->letter, option->value ? ":" : "");
    }
    tables.letters = arena_strdup(arena, letters.data);
    optind = 0;
    return tables;
}

static Error *unknown_option(Arena *arena, const char *word) {
    if (optopt > 0 && !text_starts_with(word, "--"))
        return error_new(ERROR_USAGE, "unknown option -%c", optopt);
    const char *name = word + strspn(word, "-");
    NearMiss search = {.wanted = arena_copy(arena, name, strcspn(name, "="))};
    if (optopt > 0)
        return error_new(ERROR_USAGE, "--%s takes no value", search.wanted);
    for (OptionId id = 0; id < OPTION_COUNT; id++)
        near_miss_offer(&search, option_table[id].name);
    Error *error = error_new(ERROR_USAGE, "unknown option --%s", search.wanted);
    return search.best ? error_hint(error, "Did you mean --%s?", search.best) : error;
}

static Error *record_option(Command *command, int code, const char *word) {
    if (code == ':')
        return error_new(ERROR_USAGE, "%s needs a value", word);
    for (OptionId id = 0; id < OPTION_COUNT; id++) {
        if (code != code_of(id))
            continue;
        const char *value = optarg ? optarg : "";
        bool is_letter_with_equals =
            !text_starts_with(word, "--") && value != word && *value == '=';
        command->options[id] = is_letter_with_equals ? value + 1 : value; /* -o=json */
        if (option_table[id].value && !*command->options[id])
            return error_new(ERROR_USAGE, "--%s needs a value", option_table[id].name);
        return nullptr;
    }
    return unknown_option(command->arena, word);
}

Error *options_parse_leading(Command *command, int argc, char **argv, int *out_verb) {
    GetoptTables tables = getopt_tables(command->arena, '+');
    for (int code; (code = getopt_long(argc, argv, tables.letters, tables.names, nullptr)) != -1;)
        TRY(record_option(command, code, argv[optind - 1]));
    *out_verb = optind;
    return nullptr;
}

static void record_argument(Command *command, const char *argument, int *count) {
    if (*count < MAX_ARGUMENTS)
        command->arguments[*count] = argument;
    ++*count;
}

Error *options_parse_rest(Command *command, int argc, char **argv, int *out_count) {
    GetoptTables tables = getopt_tables(command->arena, '-');
    int count = 0;
    for (int code; (code = getopt_long(argc, argv, tables.letters, tables.names, nullptr)) != -1;) {
        if (code == ARGUMENT_CODE)
            record_argument(command, optarg, &count);
        else
            TRY(record_option(command, code, argv[optind - 1]));
    }
    for (; optind < argc; optind++) /* Those after "--". */
        record_argument(command, argv[optind], &count);
    *out_count = count;
    return nullptr;
}

int options_remove_common(int argc, char **argv) {
    int kept = 0;
    for (int at = 0; at < argc; at++) {
        const char *word = argv[at];
        if (TEXT_IS_ONE_OF(word, "--config", "-c", "--state-dir") && at + 1 < argc)
            at++;
        else if (!text_starts_with(word, "--config=") && !text_starts_with(word, "--state-dir="))
            argv[kept++] = argv[at];
    }
    argv[kept] = nullptr;
    return kept;
}
