#include "transform/tree/scalar.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "transform/base/digest.h"
#include "transform/base/text.h"

static const char digits[] = "0123456789";

enum {
    LONGEST_NUMBER = 400,
    LONGEST_WORD = 5, /* "false" */
};

typedef struct {
    NodeKind kind; /* NODE_STRING if the text is no number. */
    bool negative;
    uint64_t magnitude;
    double real;
} Number;

static bool parse_integer(const char *text, Number *number) {
    bool has_sign = *text == '-' || *text == '+';
    number->negative = *text == '-';
    text += has_sign;
    int base = *text == '0' ? 8 : 10;
    if (text[0] == '0' && text[1] && strchr("xXoObB", text[1])) {
        char letter = (char)tolower(text[1]);
        base = letter == 'x' ? 16 : letter == 'o' ? 8 : 2;
        text += 2;
    }
    if (!*text || text[strspn(text, "0123456789abcdefABCDEF")])
        return false;
    char *end = nullptr;
    errno = 0;
    number->magnitude = strtoull(text, &end, base);
    uint64_t largest = has_sign ? (uint64_t)INT64_MAX + number->negative : UINT64_MAX;
    return !*end && errno == 0 && number->magnitude <= largest;
}

static bool parse_float(const char *text, Number *number) {
    if (text[strspn(text, "0123456789+-.eE")])
        return false;
    char *end = nullptr;
    number->real = strtod(text, &end);
    return end != text && !*end && isfinite(number->real);
}

static bool is_infinite_or_nan(const char *text) {
    return TEXT_IS_ONE_OF(text, ".nan", ".NaN", ".NAN") ||
           TEXT_IS_ONE_OF(text + (*text == '-' || *text == '+'), ".inf", ".Inf", ".INF");
}

static Number parse_number(const char *text) {
    Number number = {.kind = NODE_STRING};
    char bare[LONGEST_NUMBER];
    size_t length = 0;
    if (!isdigit((uint8_t)*text) && is_infinite_or_nan(text))
        return (Number){.kind = NODE_FLOAT, .real = NAN};
    for (const char *at = text; *at; at++) {
        if (length + 1 == sizeof bare || *at == ' ')
            return number;
        if (*at != '_' || *text == '.')
            bare[length++] = *at;
    }
    bare[length] = '\0';
    if (parse_integer(bare, &number))
        number.kind = NODE_INT;
    else if (parse_float(bare, &number))
        number.kind = NODE_FLOAT;
    return number;
}

bool scalar_is_true(const char *text) {
    return TEXT_IS_ONE_OF(text, "true", "True", "TRUE", "y", "Y", "yes", "Yes", "YES", "on", "On",
                          "ON");
}

static NodeKind kind_of_word(const char *text, bool yaml_1_1_booleans) {
    if (strnlen(text, LONGEST_WORD + 1) > LONGEST_WORD)
        return NODE_STRING;
    if (TEXT_IS_ONE_OF(text, "true", "false", "True", "False", "TRUE", "FALSE"))
        return NODE_BOOL;
    if (TEXT_IS_ONE_OF(text, "null", "~", "Null", "NULL"))
        return NODE_NULL;
    bool is_old_boolean = yaml_1_1_booleans &&
                          (scalar_is_true(text) ||
                           TEXT_IS_ONE_OF(text, "n", "N", "no", "No", "NO", "off", "Off", "OFF"));
    return is_old_boolean ? NODE_BOOL : NODE_STRING;
}

NodeKind scalar_kind(const char *text, bool yaml_1_1_booleans) {
    switch (*text | ('a' ^ 'A')) {
    case 't':
    case 'f':
    case 'n':
    case 'y':
    case 'o':
    case '~':
        return kind_of_word(text, yaml_1_1_booleans);
    default:
        break;
    }
    if (isdigit((uint8_t)*text) || *text == '-' || *text == '+' || *text == '.')
        return parse_number(text).kind;
    return *text ? NODE_STRING : NODE_NULL;
}

/* Writes the fewest digits that read back as `real`, with an exponent outside the given range. */
static void format_shortest(double real, int lowest_exponent, int highest_exponent,
                            char out[SCALAR_TEXT_SIZE]) {
    int decimals = -1;
    do
        snprintf(out, SCALAR_TEXT_SIZE, "%.*e", ++decimals, real);
    while (strtod(out, nullptr) != real);
    char *mark = strchr(out, 'e');
    int exponent = (int)strtol(mark + 1, nullptr, 10);
    if (exponent < lowest_exponent || exponent > highest_exponent)
        return;
    if (decimals > exponent) {
        snprintf(out, SCALAR_TEXT_SIZE, "%.*f", decimals - exponent, real);
        return;
    }
    /* Pads with zeros, where printf would give the binary value's own digits. */
    char *point = strchr(out, '.');
    if (point)
        memmove(point, point + 1, (size_t)(mark-- - point));
    memset(mark, '0', (size_t)(exponent - decimals));
    mark[exponent - decimals] = '\0';
}

NodeKind scalar_number_to_json(const char *text, char out[SCALAR_TEXT_SIZE]) {
    Number number = parse_number(text);
    if (number.kind == NODE_INT) {
        snprintf(out, SCALAR_TEXT_SIZE, "%s%" PRIu64,
                 number.negative && number.magnitude > 0 ? "-" : "", number.magnitude);
        return NODE_INT;
    }
    if (number.kind != NODE_FLOAT || isnan(number.real))
        return NODE_NULL;
    format_shortest(number.real == 0 ? 0 : number.real, -6, 20, out);
    char *padding = strstr(out, "e-0");
    if (padding)
        memmove(padding + 2, padding + 3, strlen(padding + 2));
    return parse_integer(out, &number) ? NODE_INT : NODE_FLOAT;
}

void scalar_float_to_yaml(const char *text, char out[SCALAR_TEXT_SIZE]) {
    double real = strtod(text, nullptr);
    if (isfinite(real))
        format_shortest(real, -4, 5, out);
    else
        snprintf(out, SCALAR_TEXT_SIZE, "%s.inf", real < 0 ? "-" : "");
}

/* Reads a separator and then one or two digits. */
static bool read_part(const char **at, const char *separators, int largest, int *out_value) {
    size_t length = **at && strchr(separators, **at) ? strspn(*at + 1, digits) : 0;
    if (length < 1 || length > 2)
        return false;
    *out_value = (int)strtol(*at + 1, nullptr, 10);
    *at += 1 + length;
    return *out_value <= largest;
}

static bool read_date(const char **at, struct tm *time) {
    int year = (int)strtol(*at, nullptr, 10);
    int month = 0;
    int day = 0;
    *at += strlen("2006");
    if (!read_part(at, "-", 12, &month) || !read_part(at, "-", 31, &day))
        return false;
    static const int lengths[] = {0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    *time = (struct tm){.tm_year = year, .tm_mon = month, .tm_mday = day};
    return day >= 1 && day <= lengths[month] + (leap && month == 2);
}

static bool is_zone(const char *text) {
    const char *at = text;
    int part = 0;
    return text_equal(text, "Z") ||
           (strlen(text) == strlen("+07:00") && read_part(&at, "+-", 24, &part) &&
            read_part(&at, ":", 60, &part) && !*at);
}

bool scalar_timestamp(const char *text, char out[SCALAR_TEXT_SIZE]) {
    struct tm time;
    const char *at = text;
    if (!isdigit((uint8_t)*text) || strspn(text, digits) != 4 || !read_date(&at, &time))
        return false;
    bool has_zone = *at == 'T' || *at == 't';
    if (*at && !(read_part(&at, "Tt ", 23, &time.tm_hour) &&
                 read_part(&at, ":", 59, &time.tm_min) && read_part(&at, ":", 59, &time.tm_sec)))
        return false;
    const char *fraction = at;
    if ((*at == '.' || *at == ',') && isdigit((uint8_t)at[1]))
        at += 1 + strspn(at + 1, digits);
    if (has_zone ? !is_zone(at) : *at != '\0')
        return false;
    int places = at - fraction > 9 ? 9 : (int)(at - fraction) - 1;
    while (places > 0 && fraction[places] == '0')
        places--;
    bool is_utc = !has_zone || text_equal(at + 1, "00:00");
    return snprintf(out, SCALAR_TEXT_SIZE, "%04d-%02d-%02dT%02d:%02d:%02d%s%.*s%s", time.tm_year,
                    time.tm_mon, time.tm_mday, time.tm_hour, time.tm_min, time.tm_sec,
                    places > 0 ? "." : "", places > 0 ? places : 0, fraction + (places > 0),
                    is_utc ? "Z" : at) > 0;
}

/* YAML 1.1 reads 12:30 as a number in base 60. */
static bool is_sexagesimal(const char *text) {
    text += *text == '-' || *text == '+';
    if (!isdigit((uint8_t)*text))
        return false;
    text += strspn(text, "0123456789_");
    if (*text != ':')
        return false;
    for (int part = 0; *text == ':';)
        if (!read_part(&text, ":", 59, &part))
            return false;
    if (*text == '.')
        text += 1 + strspn(text + 1, "0123456789_");
    return !*text;
}

bool scalar_needs_quotes(const char *text) {
    char timestamp[SCALAR_TEXT_SIZE];
    return scalar_kind(text, true) != NODE_STRING || is_sexagesimal(text) ||
           scalar_timestamp(text, timestamp);
}

bool scalar_can_be_plain(const char *text, size_t length) {
    if (length == 0 || strchr("#,[]{}&*!|>'\"%@` ", text[0]) || strchr(": ", text[length - 1]))
        return false;
    if (strchr("-?:", text[0]) && (length == 1 || text[1] == ' '))
        return false;
    return !strpbrk(text, "\n\t") && !strstr(text, ": ") && !strstr(text, " #") &&
           !scalar_needs_quotes(text);
}

void scalar_type_as_written(Node *node, bool yaml_1_1_booleans) {
    char timestamp[SCALAR_TEXT_SIZE];
    node->kind = scalar_kind(node->text, yaml_1_1_booleans);
    if (node->kind == NODE_STRING && scalar_timestamp(node->text, timestamp))
        node->style = STYLE_TIMESTAMP;
}

static const char *const tags[] = {[NODE_NULL] = SCALAR_TAG("null"),
                                   [NODE_BOOL] = SCALAR_TAG("bool"),
                                   [NODE_INT] = SCALAR_TAG("int"),
                                   [NODE_FLOAT] = SCALAR_TAG("float")};

const char *scalar_tag(const Node *node) {
    if (node->kind != NODE_STRING)
        return tags[node->kind];
    return node->style & STYLE_TIMESTAMP ? SCALAR_TAG("timestamp") : nullptr;
}

Error *scalar_apply_tag(Arena *arena, Node *node, const char *tag) {
    if (text_equal(tag, SCALAR_TAG("binary"))) {
        AUTO_BUFFER Buffer bytes = {};
        if (!base64_decode(&bytes, node->text, node->length))
            return error_at(&node->origin, "the !!binary value is not base64");
        node_set_scalar(arena, node, NODE_STRING, bytes.data, bytes.length, nullptr);
        return nullptr;
    }
    for (int kind = NODE_NULL; kind < NODE_STRING; kind++) {
        if (text_equal(tag, tags[kind])) {
            node->kind = kind;
            node->style = 0;
        }
    }
    if (text_equal(tag, SCALAR_TAG("timestamp")))
        node->style = STYLE_TIMESTAMP;
    return nullptr;
}
