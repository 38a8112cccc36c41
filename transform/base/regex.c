#include "transform/base/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <string.h>

enum {
    MATCH_LIMIT = 1000 * 1000,
};

/* Most patterns are plain names, which need no engine. */
struct Regex {
    const char *literal;
    const char *dotted; /* Set if its only special characters are dots, and it must match whole. */
    bool whole;
    pcre2_code *code;
    pcre2_match_data *match;
    pcre2_match_context *limits;
};

static void *allocate(size_t size, void *arena) {
    return arena_alloc(arena, size);
}

static void keep_until_arena_ends([[maybe_unused]] void *memory, [[maybe_unused]] void *arena) {
}

bool regex_is_literal(const char *pattern) {
    return regex_has_only_dots(pattern) && !strchr(pattern, '.');
}

bool regex_has_only_dots(const char *pattern) {
    return !strpbrk(pattern, "\\+*?()|[]{}^$");
}

static Error *compile(Arena *arena, Regex *regex, const char *pattern) {
    pcre2_general_context *memory =
        pcre2_general_context_create(allocate, keep_until_arena_ends, arena);
    uint32_t options = PCRE2_UTF | PCRE2_MATCH_INVALID_UTF | PCRE2_DOLLAR_ENDONLY |
                       (regex->whole ? PCRE2_ANCHORED | PCRE2_ENDANCHORED : 0);
    int failure = 0;
    size_t offset = 0;
    regex->code = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, options, &failure,
                                &offset, pcre2_compile_context_create(memory));
    if (!regex->code) {
        PCRE2_UCHAR cause[128];
        pcre2_get_error_message(failure, cause, sizeof cause);
        return error_new(ERROR_INVALID, "\"%s\" is not a regular expression: %s", pattern, cause);
    }
    regex->match = pcre2_match_data_create_from_pattern(regex->code, memory);
    regex->limits = pcre2_match_context_create(memory);
    pcre2_set_match_limit(regex->limits, MATCH_LIMIT);
    return nullptr;
}

Error *regex_compile(Arena *arena, const char *pattern, unsigned flags, Regex **out_regex) {
    Regex *regex = ARENA_NEW(arena, Regex);
    regex->whole = flags & REGEX_WHOLE;
    if (regex_is_literal(pattern))
        regex->literal = arena_strdup(arena, pattern);
    else
        TRY(compile(arena, regex, pattern));
    if (regex->whole && !regex->literal && regex_has_only_dots(pattern))
        regex->dotted = arena_strdup(arena, pattern);
    *out_regex = regex;
    return nullptr;
}

static bool search_literal(const Regex *regex, const char *text, size_t length, RegexSpan *span) {
    size_t wanted = strlen(regex->literal);
    if (regex->whole && wanted != length)
        return false;
    const char *found = memmem(text, length, regex->literal, wanted);
    if (found && span)
        *span = (RegexSpan){(size_t)(found - text), (size_t)(found - text) + wanted};
    return found != nullptr;
}

bool regex_search(const Regex *regex, const char *text, size_t length, RegexSpan *spans,
                  size_t span_count) {
    for (size_t i = 0; i < span_count; i++)
        spans[i] = (RegexSpan){};
    if (regex->literal)
        return search_literal(regex, text, length, span_count > 0 ? spans : nullptr);
    int count =
        pcre2_match(regex->code, (PCRE2_SPTR)text, length, 0, 0, regex->match, regex->limits);
    const PCRE2_SIZE *offsets = pcre2_get_ovector_pointer(regex->match);
    for (size_t i = 0; i < span_count && (int)i < count; i++)
        if (offsets[2 * i] != PCRE2_UNSET)
            spans[i] = (RegexSpan){offsets[2 * i], offsets[2 * i + 1]};
    return count > 0;
}

/* Rules out most texts without the engine. A dot may stand for a character of several bytes. */
static bool may_match_dotted(const char *pattern, const char *text) {
    for (; *pattern && (uint8_t)*text < 0x80; pattern++, text++)
        if (!*text || (*pattern != *text && *pattern != '.'))
            return false;
    return true;
}

bool regex_matches(const Regex *regex, const char *text) {
    if (regex->dotted && !may_match_dotted(regex->dotted, text))
        return false;
    return regex_search(regex, text, strlen(text), nullptr, 0);
}
