#include "transform/base/text.h"

#include <ctype.h>
#include <openssl/asn1.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

bool text_equal(const char *left, const char *right) {
    return left && right ? strcmp(left, right) == 0 : left == right;
}

bool text_is_empty(const char *text) {
    return !text || !*text;
}

bool text_starts_with(const char *text, const char *prefix) {
    return text && strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix) {
    if (!text)
        return false;
    size_t length = strlen(text);
    size_t suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

bool text_contains(const char *text, const char *part) {
    return text && strstr(text, part);
}

bool text_is_commit(const char *text) {
    return strlen(text) == 40 && strspn(text, "0123456789abcdef") == 40;
}

bool text_in(const char *text, const char *const *choices) {
    for (; text && *choices; choices++)
        if (strcmp(text, *choices) == 0)
            return true;
    return false;
}

uint32_t text_count_lines(const char *text, size_t length) {
    uint32_t count = 0;
    for (const char *end = text + length; (text = memchr(text, '\n', (size_t)(end - text))); text++)
        count++;
    return count;
}

void text_replace(char **slot, const char *text) {
    char *copy = must_strdup(text);
    free(*slot);
    *slot = copy;
}

size_t utf8_decode(const char *text, size_t length, uint32_t *out_character) {
    unsigned long character = 0;
    int size = UTF8_getc((const unsigned char *)text, (int)MIN(length, 4), &character);
    *out_character = (uint32_t)character;
    return size > 0 && character <= 0x10FFFF ? (size_t)size : 0;
}

bool utf8_is_valid(const char *text, size_t length) {
    uint32_t character = 0;
    for (size_t at = 0; at < length;) {
        size_t size = isascii(text[at]) ? 1 : utf8_decode(text + at, length - at, &character);
        if (size == 0)
            return false;
        at += size;
    }
    return true;
}

size_t utf8_prefix(const char *text, size_t limit) {
    size_t length = strnlen(text, limit);
    while (length > 0 && (text[length] & 0xC0) == 0x80)
        length--;
    return length;
}

static bool steers_terminal(uint32_t character) {
    bool control = character < 0x20 || (character >= 0x7F && character <= 0x9F);
    bool reorders = (character >= 0x202A && character <= 0x202E) ||
                    (character >= 0x2066 && character <= 0x2069);
    return (control && character != '\n' && character != '\t') || reorders;
}

void text_append_printable(Buffer *out, const char *text, size_t length) {
    for (size_t at = 0; at < length;) {
        uint32_t character = 0;
        size_t size = utf8_decode(text + at, length - at, &character);
        if (size == 0)
            buffer_format(out, "\\x%02x", (uint8_t)text[at]);
        else if (steers_terminal(character))
            buffer_format(out, "\\u%04x", character);
        else
            buffer_append(out, text + at, size);
        at += MAX(size, 1);
    }
}

enum {
    LONGEST_COMPARED = 256
};

/* Levenshtein distance, ignoring case. */
static size_t edit_distance(const char *left, const char *right) {
    size_t width = strlen(right);
    size_t row[LONGEST_COMPARED + 1];
    for (size_t column = 0; column <= width; column++)
        row[column] = column;
    for (; *left; left++) {
        size_t diagonal = row[0]++;
        for (size_t column = 1; column <= width; column++) {
            bool same = tolower((uint8_t)*left) == tolower((uint8_t)right[column - 1]);
            size_t replaced = diagonal + (same ? 0 : 1);
            diagonal = row[column];
            row[column] = MIN(replaced, MIN(row[column], row[column - 1]) + 1);
        }
    }
    return row[width];
}

void near_miss_offer(NearMiss *search, const char *candidate) {
    size_t length = strlen(search->wanted);
    if (length > LONGEST_COMPARED || strlen(candidate) > LONGEST_COMPARED)
        return;
    size_t allowed = length < 4 ? 1 : 2 + length / 12;
    size_t distance = edit_distance(search->wanted, candidate);
    if (distance <= allowed && (!search->best || distance < search->distance)) {
        search->best = candidate;
        search->distance = distance;
    }
}
