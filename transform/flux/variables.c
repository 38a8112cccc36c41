#include "transform/flux/variables.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "transform/base/text.h"

enum {
    NESTING_LIMIT = 32,
    RESULT_LIMIT = 64 * 1024 * 1024,
};

typedef struct {
    Expansion *expansion;
    const char *at;
    unsigned depth;
} Scanner;

typedef struct {
    const char *value;
    const char *first; /* The operator's arguments; "" where absent. */
    const char *second;
} Operands;

typedef struct Operator Operator;
struct Operator {
    const char *sign;
    void (*apply)(const Operator *self, const Operands *operands, Buffer *out);
    bool takes_argument;
    char separator; /* Before a second argument. */
    bool all;       /* Every character or match, or the longest match. */
};

static void apply_nothing([[maybe_unused]] const Operator *self, const Operands *operands,
                          Buffer *out) {
    buffer_append_text(out, operands->value);
}

static void apply_length([[maybe_unused]] const Operator *self, const Operands *operands,
                         Buffer *out) {
    buffer_format(out, "%zu", strlen(operands->value));
}

static void apply_default([[maybe_unused]] const Operator *self, const Operands *operands,
                          Buffer *out) {
    buffer_append_text(out, *operands->value ? operands->value : operands->first);
}

static void apply_case(const Operator *self, const Operands *operands, Buffer *out) {
    for (const char *at = operands->value; *at; at++) {
        int character = (unsigned char)*at;
        if (self->all || at == operands->value)
            character = self->sign[0] == '^' ? toupper(character) : tolower(character);
        buffer_append_char(out, (char)character);
    }
}

static bool parse_number(const char *text, long *out_number) {
    char *end = nullptr;
    *out_number = strtol(text, &end, 10);
    return *text && !isspace((unsigned char)*text) && !*end;
}

static void apply_substring([[maybe_unused]] const Operator *self, const Operands *operands,
                            Buffer *out) {
    long length = (long)strlen(operands->value);
    long start = 0;
    long count = length;
    if (!parse_number(operands->first, &start) ||
        (*operands->second && !parse_number(operands->second, &count))) {
        buffer_append_text(out, operands->value);
        return;
    }
    if (start < 0)
        start = start < -length ? 0 : length + start;
    if (start >= length)
        return;
    long available = length - start;
    if (count < 0)
        count += available;
    if (count > 0)
        buffer_append(out, operands->value + start, count < available ? count : available);
}

static void apply_trim(const Operator *self, const Operands *operands, Buffer *out) {
    bool prefix = self->sign[0] == '#';
    size_t length = strlen(operands->value);
    AUTO_BUFFER Buffer part = {};
    for (size_t step = 0; step <= length; step++) {
        size_t cut = self->all ? length - step : step;
        buffer_set_length(&part, 0);
        buffer_append(&part, prefix ? operands->value : operands->value + length - cut, cut);
        if (fnmatch(operands->first, buffer_text(&part), 0) == 0) {
            buffer_append(out, prefix ? operands->value + cut : operands->value, length - cut);
            return;
        }
    }
    buffer_append_text(out, operands->value);
}

static void apply_replace(const Operator *self, const Operands *operands, Buffer *out) {
    const char *rest = operands->value;
    const char *match = *operands->first ? strstr(rest, operands->first) : nullptr;
    while (match && out->length <= RESULT_LIMIT) {
        buffer_append(out, rest, (size_t)(match - rest));
        buffer_append_text(out, operands->second);
        rest = match + strlen(operands->first);
        match = self->all ? strstr(rest, operands->first) : nullptr;
    }
    buffer_append_text(out, rest);
}

static void apply_replace_start([[maybe_unused]] const Operator *self, const Operands *operands,
                                Buffer *out) {
    if (text_starts_with(operands->value, operands->first))
        buffer_format(out, "%s%s", operands->second, operands->value + strlen(operands->first));
    else
        buffer_append_text(out, operands->value);
}

static void apply_replace_end([[maybe_unused]] const Operator *self, const Operands *operands,
                              Buffer *out) {
    bool matches = text_ends_with(operands->value, operands->first);
    size_t kept = strlen(operands->value) - (matches ? strlen(operands->first) : 0);
    buffer_append(out, operands->value, kept);
    buffer_append_text(out, matches ? operands->second : "");
}

/* The first row that matches counts. Flux reads ":+" and ":?" as defaults too. */
static const Operator operators[] = {
    {":=", apply_default, .takes_argument = true},
    {":-", apply_default, .takes_argument = true},
    {":+", apply_default, .takes_argument = true},
    {":?", apply_default, .takes_argument = true},
    {"=", apply_default, .takes_argument = true},
    {":", apply_substring, .takes_argument = true, .separator = ':'},
    {"^^", apply_case, .all = true},
    {"^", apply_case, .all = false},
    {",,", apply_case, .all = true},
    {",", apply_case, .all = false},
    {"##", apply_trim, .takes_argument = true, .all = true},
    {"#", apply_trim, .takes_argument = true},
    {"%%", apply_trim, .takes_argument = true, .all = true},
    {"%", apply_trim, .takes_argument = true},
    {"//", apply_replace, .takes_argument = true, .separator = '/', .all = true},
    {"/#", apply_replace_start, .takes_argument = true, .separator = '/'},
    {"/%", apply_replace_end, .takes_argument = true, .separator = '/'},
    {"/", apply_replace, .takes_argument = true, .separator = '/'},
    {"", apply_nothing, .takes_argument = false},
};
static const Operator length_operator = {"", apply_length, .takes_argument = false};

static bool skip(Scanner *scanner, const char *expected) {
    if (!text_starts_with(scanner->at, expected))
        return false;
    scanner->at += strlen(expected);
    return true;
}

static size_t name_length(const char *text) {
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return length;
}

static Error *expand_reference(Scanner *scanner, Buffer *out);

static bool is_escape(const char *text) {
    return text_starts_with(text, "$$") || text_starts_with(text, "\\/") ||
           text_starts_with(text, "\\\\");
}

/* Reads up to the closing brace or `stop`. Only the replacing operators have escapes. */
static Error *read_argument(Scanner *scanner, const Operator *operation, char stop, Buffer *out) {
    while (*scanner->at && *scanner->at != '}' && *scanner->at != stop) {
        if (text_starts_with(scanner->at, "${")) {
            TRY(expand_reference(scanner, out));
            continue;
        }
        if (operation->separator == '/' && is_escape(scanner->at))
            scanner->at++;
        buffer_append_char(out, *scanner->at++);
    }
    return nullptr;
}

static Error *read_arguments(Scanner *scanner, const Operator *operation, Buffer *first,
                             Buffer *second) {
    if (!operation->takes_argument)
        return nullptr;
    if (scanner->depth == NESTING_LIMIT)
        return error_new(ERROR_INVALID, "variables are nested more than %d deep", NESTING_LIMIT);
    scanner->depth++;
    TRY(read_argument(scanner, operation, operation->separator, first));
    if (operation->separator && *scanner->at == operation->separator) {
        scanner->at++;
        TRY(read_argument(scanner, operation, '\0', second));
    }
    scanner->depth--;
    return nullptr;
}

static Error *look_up(Expansion *expansion, const char *name, bool required, const char **out) {
    const Node *variable = node_find(expansion->variables, name);
    if (!variable && required) {
        expansion->unset = name;
        return error_new(ERROR_INVALID, "a variable is not set");
    }
    if (!vector_contains_text(&expansion->used, name))
        vector_push(expansion->arena, &expansion->used, name);
    expansion->used_secret |= variable && (variable->flags & NODE_SECRET);
    *out = node_text_or_empty(variable);
    return nullptr;
}

static Error *expand_reference(Scanner *scanner, Buffer *out) {
    skip(scanner, "${");
    bool is_length = skip(scanner, "#");
    const Operator *operation = is_length ? &length_operator : operators;
    size_t length = name_length(scanner->at);
    const char *name = arena_copy(scanner->expansion->arena, scanner->at, length);
    scanner->at += length;
    while (!is_length && !skip(scanner, operation->sign))
        operation++;

    AUTO_BUFFER Buffer first = {};
    AUTO_BUFFER Buffer second = {};
    TRY(read_arguments(scanner, operation, &first, &second));
    if (length == 0 || !skip(scanner, "}"))
        return error_new(ERROR_INVALID, "\"${\" starts no well-formed reference to a variable");

    Operands operands = {.first = buffer_text(&first), .second = buffer_text(&second)};
    TRY(look_up(scanner->expansion, name, operation->apply != apply_default, &operands.value));
    operation->apply(operation, &operands, out);
    if (out->length > RESULT_LIMIT)
        return error_new(ERROR_INVALID, "variables expand a value beyond the limit of 64 MiB");
    return nullptr;
}

/* Whether the text starts with a reference that this expansion replaces. */
static bool is_reference(const Expansion *expansion, const char *text) {
    if (!text_starts_with(text, "${"))
        return false;
    if (!expansion->lenient)
        return true;
    const char *name = text + strlen("${");
    size_t length = name_length(name);
    return name[length] && strchr("}:=^,#%/", name[length]) &&
           node_find(expansion->variables, arena_copy(expansion->arena, name, length));
}

Error *variables_expand(Expansion *expansion, const char *text, Buffer *out) {
    Scanner scanner = {.expansion = expansion, .at = text};
    while (*scanner.at) {
        if (is_reference(expansion, scanner.at)) {
            expansion->failure_offset = (size_t)(scanner.at - text);
            TRY(expand_reference(&scanner, out));
            continue;
        }
        if (text_starts_with(scanner.at, "$$") &&
            (!expansion->lenient || is_reference(expansion, scanner.at + 1)))
            scanner.at++;
        buffer_append_char(out, *scanner.at++);
    }
    return nullptr;
}

Error *variable_name_check(const char *name, const Origin *origin) {
    if (*name && !isdigit((unsigned char)*name) && name_length(name) == strlen(name))
        return nullptr;
    return error_hint(error_at(origin, "\"%s\" cannot be the name of a variable", name),
                      "Use letters, digits and \"_\", and do not start with a digit.");
}
