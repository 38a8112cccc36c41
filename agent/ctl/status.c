#include <stdlib.h>
#include <unistd.h>

#include "agent/ctl/ledger.h"
#include "agent/ctl/output.h"
#include "agent/ctl/request.h"
#include "agent/ctl/verbs.h"
#include "agent/view/views.h"
#include "transform/base/text.h"
#include "transform/tree/json.h"

enum {
    WATCH_MICROSECONDS = 250 * 1000
};

static const char clear_screen[] = "\033[H\033[2J";

/* The ledger's account, with what only a running daemon knows. */
static Error *read_status(const Command *command, Node **out_status) {
    TRY(ledger_status(command, command->arguments[0], out_status));
    const Node *facts = request_ping(command);
    NODE_EACH (fact, facts)
        if (!text_is_empty(node_text(fact)))
            node_put_string(command->arena, *out_status, fact->key, node_text(fact));
    return nullptr;
}

static bool all_is_well(const Node *status) {
    const char *last_run = NODE_TEXT(status, "lastRun");
    bool running = node_bool(node_find(status, "running"), false);
    bool is_current = (running && *last_run) || text_equal(last_run, "once");
    return is_current && !node_find(status, "fault") && status_is_synced(status);
}

/* A terminal is redrawn whenever its text changes; a pipe gets each new state once. */
static Error *print_if_changed(Command command, char **last_shown) {
    AUTO_ARENA Arena arena = {};
    command.arena = &arena;
    Node *status = nullptr;
    TRY(read_status(&command, &status));
    AUTO_PAGE Page page = page_for(stdout);
    view_status(&page, status);
    bool redraws = page.width > 0 && !command.json && !text_equal(getenv("TERM"), "dumb");
    const char *shown = redraws ? buffer_text(&page.text) : json_text(&arena, status, 0);
    if (text_equal(shown, *last_shown))
        return nullptr;
    text_replace(last_shown, shown);
    if (redraws)
        printf("%s%s", clear_screen, shown);
    else
        puts(command.json ? shown : buffer_text(&page.text));
    return fflush(stdout) == 0 ? nullptr : error_from_errno("cannot write the output");
}

static Error *watch_status(const Command *command) {
    AUTO_FREE char *last_shown = nullptr;
    for (;;) {
        TRY(print_if_changed(*command, &last_shown));
        usleep(WATCH_MICROSECONDS);
    }
}

Error *verb_status(Command *command) {
    if (command->options[OPTION_WATCH])
        return watch_status(command);
    Node *status = nullptr;
    TRY(read_status(command, &status));
    output_document(command, status, view_status);
    command->exit_status = all_is_well(status) ? EXIT_SUCCESS : EXIT_FAILURE;
    return nullptr;
}
