#include "agent/config/duration.h"

#include <stdlib.h>
#include <string.h>

#include "transform/base/text.h"

#define CENTURY (100 * 365 * 86400e6)

typedef struct {
    const char *suffix;
    double microseconds;
} Unit;

/* "ms" comes before its prefix "m". */
static const Unit units[] = {
    {"ns", 1e-3}, {"us", 1},   {"µs", 1},     {"ms", 1e3},
    {"s", 1e6},   {"m", 60e6}, {"h", 3600e6}, {"d", 86400e6},
};

static const Unit *unit_at(const char *text) {
    for (size_t i = 0; i < ARRAY_LENGTH(units); i++)
        if (text_starts_with(text, units[i].suffix))
            return &units[i];
    return nullptr;
}

bool duration_parse(const char *text, uint64_t *out_microseconds) {
    if (text_is_empty(text))
        return false;
    double total = 0;
    const char *rest = text_equal(text, "0") ? "" : text;
    while (*rest) {
        size_t digits = strspn(rest, "0123456789.");
        char *end = nullptr;
        double amount = strtod(rest, &end);
        const Unit *unit = unit_at(rest + digits);
        if (digits == 0 || end != rest + digits || !unit)
            return false;
        total += amount * unit->microseconds;
        rest = end + strlen(unit->suffix);
    }
    if (total > CENTURY)
        return false;
    *out_microseconds = (uint64_t)(total + 0.5);
    return true;
}
