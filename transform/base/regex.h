/* regex.h: regular expressions, on PCRE2. The arena owns a compiled expression. */
#pragma once

#include "transform/base/arena.h"
#include "transform/base/error.h"

typedef struct Regex Regex;

enum {
    REGEX_WHOLE = 1 << 0, /* Must match the whole text, not a part of it. */
};

/* The bytes from `start` up to `end`. Both are 0 for a group that took no part. */
typedef struct {
    size_t start;
    size_t end;
} RegexSpan;

[[nodiscard]] Error *regex_compile(Arena *arena, const char *pattern, unsigned flags,
                                   Regex **out_regex);
/* A search that backtracks without end is given up, and counts as no match. */
bool regex_matches(const Regex *regex, const char *text);
/* Fills in the match, then its groups, as far as `span_count` allows. */
bool regex_search(const Regex *regex, const char *text, size_t length, RegexSpan *spans,
                  size_t span_count);
/* Whether a pattern has no special characters, and so matches only itself. */
bool regex_is_literal(const char *pattern);
/* Whether it has none but dots, as host names do. */
bool regex_has_only_dots(const char *pattern);
