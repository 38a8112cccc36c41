#include "agent/system/log.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Every entry would otherwise name this file as its origin. */
#define SD_JOURNAL_SUPPRESS_LOCATION
#include <systemd/sd-journal.h>

#include "transform/base/text.h"

static LogLevel least_urgent = LOG_LEVEL_INFO;

void log_set_level(LogLevel level) {
    least_urgent = level;
}

/* The variable is inherited even when stderr has been redirected, so its value is checked. */
static bool stderr_is_journal(void) {
    const char *stream = getenv("JOURNAL_STREAM");
    struct stat status;
    if (!stream || fstat(STDERR_FILENO, &status) < 0)
        return false;
    AUTO_FREE char *ours =
        must_format("%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    return text_equal(stream, ours);
}

/* Returns whether the journal took it. It succeeds silently without its socket, hence access(). */
static bool send_to_journal(LogLevel level, const char *app, const char *text) {
    return access("/run/systemd/journal/socket", F_OK) == 0 &&
           sd_journal_send("MESSAGE=%s", text, "PRIORITY=%d", (int)level, "SYSLOG_IDENTIFIER=syncd",
                           app ? "SYNCD_APP=%s" : nullptr, app, nullptr) >= 0;
}

static const char *label_of(LogLevel level) {
    if (level == LOG_LEVEL_ERROR)
        return "error: ";
    return level == LOG_LEVEL_WARNING ? "warning: " : "";
}

void log_message(LogLevel level, const char *app, const char *format, ...) {
    if (level > least_urgent)
        return;
    AUTO_BUFFER Buffer message = {};
    if (app)
        buffer_format(&message, "%s: ", app);
    BUFFER_FORMAT_ARGUMENTS(&message, format);
    AUTO_BUFFER Buffer line = {};
    text_append_printable(&line, message.data, message.length);
    if (!stderr_is_journal())
        fprintf(stderr, "syncd: %s%s\n", label_of(level), buffer_text(&line));
    else if (!send_to_journal(level, app, buffer_text(&line)))
        fprintf(stderr, "<%d>%s\n", (int)level, buffer_text(&line));
}
