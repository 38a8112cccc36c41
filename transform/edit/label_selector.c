#include "transform/edit/label_selector.h"

#include <stdlib.h>
#include <string.h>

#include "transform/base/text.h"
#include "transform/edit/value.h"

typedef enum {
    TEST_EXISTS,
    TEST_IN,
    TEST_GREATER,
    TEST_LESS,
} Test;

typedef struct {
    const char *key;
    Test test;
    bool negated;
    Vector values;
} Requirement;

static const struct {
    const char *spelling;
    Test test;
    bool negated;
    bool takes_list;
} operators[] = {
    {"==", TEST_IN, false, false},  {"=", TEST_IN, false, false},
    {"!=", TEST_IN, true, false},   {"in", TEST_IN, false, true},
    {"notin", TEST_IN, true, true}, {">", TEST_GREATER, false, false},
    {"<", TEST_LESS, false, false},
};

static const char blanks[] = " \t\r\n";
static const char word_characters[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-/";

static bool skip(const char **at, const char *text) {
    *at += strspn(*at, blanks);
    bool found = text_starts_with(*at, text);
    *at += found ? strlen(text) : 0;
    return found;
}

static const char *read_word(Arena *arena, const char **at) {
    *at += strspn(*at, blanks);
    size_t length = strspn(*at, word_characters);
    *at += length;
    return arena_copy(arena, *at - length, length);
}

/* A value is empty, or starts and ends with a letter or digit, and has no slash. */
static bool is_value(const char *word) {
    size_t length = strlen(word);
    return length == 0 || (length <= 63 && !strchr(word, '/') && !strchr("_.-", word[0]) &&
                           !strchr("_.-", word[length - 1]));
}

static bool read_values(Arena *arena, const char **at, bool takes_list, Vector *values) {
    if (takes_list && !skip(at, "("))
        return false;
    do {
        const char *word = read_word(arena, at);
        if (!is_value(word))
            return false;
        vector_push(arena, values, word);
    } while (takes_list && skip(at, ","));
    return !takes_list || skip(at, ")");
}

static bool read_requirement(Arena *arena, const char **at, Requirement *requirement) {
    requirement->negated = skip(at, "!");
    requirement->key = read_word(arena, at);
    if (!*requirement->key)
        return false;
    for (size_t i = 0; i < ARRAY_LENGTH(operators) && !requirement->negated; i++) {
        if (!skip(at, operators[i].spelling))
            continue;
        requirement->test = operators[i].test;
        requirement->negated = operators[i].negated;
        return read_values(arena, at, operators[i].takes_list, &requirement->values);
    }
    return true;
}

Error *label_selector_parse(Arena *arena, const char *text, LabelSelector *out_selector) {
    LabelSelector selector = {};
    const char *at = text + strspn(text, blanks);
    bool valid = true;
    for (bool more = *at; more; more = valid && skip(&at, ",")) {
        Requirement *requirement = ARENA_NEW(arena, Requirement);
        valid = read_requirement(arena, &at, requirement);
        vector_push(arena, &selector.requirements, requirement);
        if (requirement->test == TEST_IN && !requirement->negated && requirement->values.count == 1)
            selector.required_pair =
                ARENA_JOIN(arena, requirement->key, "=", requirement->values.items[0]);
    }
    if (!valid || *at)
        return error_new(ERROR_INVALID, "\"%s\" is not a label selector: see character %td", text,
                         at - text + 1);
    *out_selector = selector;
    return nullptr;
}

static bool passes(const Requirement *requirement, const Node *pair) {
    if (!pair || requirement->test == TEST_EXISTS)
        return pair != nullptr;
    const char *text = value_text(pair);
    if (requirement->test == TEST_IN)
        return vector_contains_text(&requirement->values, text);
    char *end = nullptr;
    long long actual = strtoll(text, &end, 10);
    long long bound = strtoll(requirement->values.items[0], nullptr, 10);
    return *text && !*end && (requirement->test == TEST_GREATER ? actual > bound : actual < bound);
}

bool label_selector_matches(const LabelSelector *selector, const Node *pairs) {
    VECTOR_EACH (Requirement, requirement, &selector->requirements)
        if (passes(requirement, node_find(pairs, requirement->key)) == requirement->negated)
            return false;
    return true;
}
