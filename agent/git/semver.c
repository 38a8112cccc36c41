#include "agent/git/semver.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "transform/base/text.h"

enum {
    PART_COUNT = 3
};

static const char digits[] = "0123456789";
static const char label_characters[] =
    "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-.";

typedef struct {
    unsigned long long parts[PART_COUNT];
    int given; /* How many parts were numbers. */
    bool has_wildcard;
    const char *prerelease;
    size_t prerelease_length;
} Version;

static bool read_label(const char **cursor, char mark, size_t *out_length) {
    if (**cursor != mark)
        return true;
    *out_length = strspn(*cursor + 1, label_characters);
    *cursor += 1 + *out_length;
    return *out_length > 0;
}

static bool read_version(const char **cursor, Version *version) {
    *version = (Version){};
    const char *at = *cursor + (**cursor == 'v');
    for (int i = 0; i < PART_COUNT && (i == 0 || *at == '.'); i++) {
        at += i > 0;
        if (*at && strchr("xX*", *at)) {
            version->has_wildcard = true;
            at++;
        } else if (!isdigit((unsigned char)*at)) {
            return false;
        } else if (!version->has_wildcard) {
            version->parts[version->given++] = strtoull(at, nullptr, 10);
        }
        at += strspn(at, digits);
    }
    version->prerelease = at + 1;
    size_t build_length = 0;
    *cursor = at;
    return read_label(cursor, '-', &version->prerelease_length) &&
           read_label(cursor, '+', &build_length);
}

static int compare_numbers(unsigned long long left, unsigned long long right) {
    return (left > right) - (left < right);
}

static int compare_parts(const Version *left, const Version *right, int count) {
    for (int i = 0; i < count; i++)
        if (left->parts[i] != right->parts[i])
            return compare_numbers(left->parts[i], right->parts[i]);
    return 0;
}

static int compare_identifiers(const char *left, const char *right) {
    bool left_is_number = !left[strspn(left, digits)];
    bool right_is_number = !right[strspn(right, digits)];
    if (left_is_number && right_is_number)
        return compare_numbers(strtoull(left, nullptr, 10), strtoull(right, nullptr, 10));
    return left_is_number == right_is_number ? strcmp(left, right)
                                             : right_is_number - left_is_number;
}

static int compare_prereleases(const Version *left, const Version *right) {
    if (!left->prerelease_length || !right->prerelease_length)
        return !left->prerelease_length - !right->prerelease_length;
    AUTO_FREE char *left_text = must_format("%.*s", (int)left->prerelease_length, left->prerelease);
    AUTO_FREE char *right_text =
        must_format("%.*s", (int)right->prerelease_length, right->prerelease);
    char *left_rest = left_text;
    char *right_rest = right_text;
    while (left_rest && right_rest) {
        int order = compare_identifiers(strsep(&left_rest, "."), strsep(&right_rest, "."));
        if (order != 0)
            return order;
    }
    return (left_rest != nullptr) - (right_rest != nullptr);
}

static int compare_versions(const Version *left, const Version *right) {
    int order = compare_parts(left, right, PART_COUNT);
    return order != 0 ? order : compare_prereleases(left, right);
}

/* How many leading parts "^" keeps: up to the first that is not zero. */
static int caret_parts(const Version *bound) {
    for (int i = 0; i < bound->given; i++)
        if (bound->parts[i] != 0)
            return i + 1;
    return bound->given;
}

static bool satisfies(const Version *version, const char *comparison, const Version *bound) {
    /* Against "1.2" or "1.2.x", every 1.2.* counts as equal. */
    int order = bound->given < PART_COUNT ? compare_parts(version, bound, bound->given)
                                          : compare_versions(version, bound);
    if (TEXT_IS_ONE_OF(comparison, "~", "~>"))
        return order >= 0 &&
               compare_parts(version, bound, bound->given < 2 ? bound->given : 2) == 0;
    if (text_equal(comparison, "^"))
        return order >= 0 && compare_parts(version, bound, caret_parts(bound)) == 0;
    if (text_equal(comparison, "!="))
        return order != 0;
    if (order == 0)
        return !comparison[0] || strchr(comparison, '=');
    return strchr(comparison, order < 0 ? '<' : '>') != nullptr;
}

static const char *read_comparison(const char **cursor) {
    static const char *const comparisons[] = {">=", "=>", "<=", "=<", "!=", "~>",
                                              ">",  "<",  "=",  "~",  "^"};
    for (size_t i = 0; i < ARRAY_LENGTH(comparisons); i++) {
        if (text_starts_with(*cursor, comparisons[i])) {
            *cursor += strlen(comparisons[i]);
            *cursor += strspn(*cursor, " ");
            return comparisons[i];
        }
    }
    return "";
}

/* Reads up to "||" or the end. Returns false if that is malformed. */
static bool read_alternative(const char **cursor, const Version *version, bool *out_matches) {
    bool matches = true;
    bool names_prerelease = false;
    bool after_hyphen = false;
    *cursor += strspn(*cursor, " ");
    do {
        const char *comparison = after_hyphen ? "<=" : read_comparison(cursor);
        Version bound;
        if (!read_version(cursor, &bound) || !strchr(" ,|", **cursor))
            return false;
        *cursor += strspn(*cursor, " ,");
        after_hyphen = !comparison[0] && text_starts_with(*cursor, "- ");
        if (after_hyphen) {
            comparison = ">=";
            *cursor += 1 + strspn(*cursor + 1, " ");
        }
        matches = matches && satisfies(version, comparison, &bound);
        names_prerelease = names_prerelease || bound.prerelease_length > 0;
    } while (after_hyphen || (**cursor && !text_starts_with(*cursor, "||")));
    *out_matches = matches && (names_prerelease || version->prerelease_length == 0);
    return true;
}

static bool read_range(const char *range, const Version *version, bool *out_matches) {
    *out_matches = false;
    for (;; range += strlen("||")) {
        bool matches = false;
        if (!read_alternative(&range, version, &matches))
            return false;
        *out_matches = *out_matches || matches;
        if (!*range)
            return true;
    }
}

Error *semver_range_check(const char *range) {
    bool matches = false;
    if (read_range(range, &(Version){}, &matches))
        return nullptr;
    return error_new(ERROR_INVALID, "\"%s\" is not a range of versions, such as 1.x or >=1.2 <2",
                     range);
}

bool semver_matches(const char *range, const char *version) {
    Version parsed;
    bool matches = false;
    return read_version(&version, &parsed) && !*version && !parsed.has_wildcard &&
           read_range(range, &parsed, &matches) && matches;
}

bool semver_range_major(const char *range, unsigned long long *out_major) {
    Version bound;
    if (text_contains(range, "||") || text_contains(range, " - ") ||
        !TEXT_IS_ONE_OF(read_comparison(&range), "", "=", "~", "~>", "^") ||
        !read_version(&range, &bound))
        return false;
    *out_major = bound.parts[0];
    return bound.given > 0;
}

int semver_compare(const char *left, const char *right) {
    Version left_version;
    Version right_version;
    if (!read_version(&left, &left_version) || !read_version(&right, &right_version))
        return 0;
    return compare_versions(&left_version, &right_version);
}
