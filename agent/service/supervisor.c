#include "agent/service/supervisor.h"

#include <stdlib.h>
#include <string.h>
#include <systemd/sd-daemon.h>

#include "agent/daemon/app.h"
#include "transform/base/text.h"

void supervisor_say_ready(void) {
    sd_event_set_watchdog(event_loop(), true);
    sd_notify(false, "READY=1");
}

void supervisor_say_reloading(void) {
    sd_notify(false, "RELOADING=1");
}

void supervisor_say_stopping(void) {
    sd_notify(false, "STOPPING=1");
}

static void count_states(Buffer *out, const Daemon *daemon) {
    size_t counts[APP_STATE_COUNT] = {};
    VECTOR_EACH (const App, app, &daemon->apps)
        counts[app->record.state]++;
    for (AppState state = 0; state < APP_STATE_COUNT; state++)
        if (counts[state] > 0)
            buffer_format(out, "%s%zu %s", out->length ? ", " : "", counts[state],
                          app_state_name(state));
}

void supervisor_say_status(const Daemon *daemon, bool reload_failed, char **last_said) {
    if (daemon->mode != RUN_DAEMON || !getenv("NOTIFY_SOCKET"))
        return;
    AUTO_BUFFER Buffer status = {};
    if (daemon->fault)
        text_append_printable(&status, daemon->fault->message,
                              strcspn(daemon->fault->message, "\n"));
    else if (daemon->standby)
        buffer_append_text(&status, "Standby");
    else if (daemon->apps.count == 0)
        buffer_append_text(&status, "No apps");
    else
        count_states(&status, daemon);
    if (reload_failed)
        buffer_append_text(&status, "; the last reload failed");
    if (text_equal(status.data, *last_said))
        return;
    text_replace(last_said, status.data);
    sd_notifyf(false, "STATUS=%s", status.data);
}
