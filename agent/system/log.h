/* log.h: the daemon's messages. Under systemd they go to the journal, with their priority and
 * the field SYNCD_APP; else to stderr. Text is made safe for terminals on the way. */
#pragma once

#include "transform/base/common.h"

/* syslog's numbers. */
typedef enum {
    LOG_LEVEL_ERROR = 3,
    LOG_LEVEL_WARNING = 4,
    LOG_LEVEL_INFO = 6,
    LOG_LEVEL_DEBUG = 7,
} LogLevel;

/* Messages less urgent than this are dropped. The default is LOG_LEVEL_INFO. */
void log_set_level(LogLevel level);
/* `app` names the app that the message is about, or is nullptr. */
void log_message(LogLevel level, const char *app, const char *format, ...) PRINTF_LIKE(3);

#define log_error(app, ...) log_message(LOG_LEVEL_ERROR, app, __VA_ARGS__)
#define log_warning(app, ...) log_message(LOG_LEVEL_WARNING, app, __VA_ARGS__)
#define log_info(app, ...) log_message(LOG_LEVEL_INFO, app, __VA_ARGS__)
#define log_debug(app, ...) log_message(LOG_LEVEL_DEBUG, app, __VA_ARGS__)
