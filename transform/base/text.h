/* text.h: small questions about strings. */
#pragma once

#include "transform/base/buffer.h"

#define BYTE_ORDER_MARK "\uFEFF"

/* These accept nullptr, which equals only nullptr and has no prefix, suffix or content. */
bool text_equal(const char *left, const char *right);
bool text_is_empty(const char *text);
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);
bool text_contains(const char *text, const char *part);

/* Whether it is a full commit id: 40 lower-case hex digits. */
bool text_is_commit(const char *text);

/* Whether `text` is in a nullptr-terminated list. */
bool text_in(const char *text, const char *const *choices);
#define TEXT_IS_ONE_OF(text, ...) text_in(text, (const char *const[]){__VA_ARGS__, nullptr})

/* The number of newlines. */
uint32_t text_count_lines(const char *text, size_t length);

/* Frees *slot and stores a copy of `text`, which may be nullptr. */
void text_replace(char **slot, const char *text);

/* Appends text for a terminal or a log: control characters other than newline and tab,
 * and bytes that are not UTF-8, become visible escapes. */
void text_append_printable(Buffer *out, const char *text, size_t length);
/* The length of the valid UTF-8 character at `text`, or 0. */
size_t utf8_decode(const char *text, size_t length, uint32_t *out_character);
bool utf8_is_valid(const char *text, size_t length);
/* The length of the longest start of `text` that has at most `limit` bytes and splits no character.
 */
size_t utf8_prefix(const char *text, size_t limit);

/* Finds a "did you mean": set `wanted`, offer each candidate, then read `best` (nullptr: none). */
typedef struct {
    const char *wanted;
    const char *best;
    size_t distance;
} NearMiss;

void near_miss_offer(NearMiss *search, const char *candidate);
