#include "agent/system/log.h"

#include <stdio.h>

#include "transform/base/text.h"

static LogLevel least_urgent = LOG_LEVEL_INFO;

void log_set_level(LogLevel level) {
    least_urgent = level;
}

void log_message(LogLevel level, const char *app, const char *format, ...) {
    if (level > least_urgent)
        return;
    AUTO_BUFFER Buffer message = {0};
    if (app)
        buffer_format(&message, "%s: ", app);
    BUFFER_FORMAT_ARGUMENTS(&message, format);
    AUTO_BUFFER Buffer line = {0};
    text_append_printable(&line, message.data, message.length);
    fprintf(stderr, "syncd: %s\n", buffer_text(&line));
}
