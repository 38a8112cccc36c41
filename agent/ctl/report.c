#include "agent/fleet/report.h"

#include <sys/utsname.h>

#include "agent/config/config.h"
#include "agent/ctl/ledger.h"
#include "agent/ctl/output.h"
#include "agent/ctl/verbs.h"
#include "transform/tree/json.h"

/* A site with no file, or a broken one, can still report: under its host's name. */
static const char *site_name(const Command *command) {
    AUTO_CONFIG Config *config = nullptr;
    AUTO_ERROR Error *error = config_load(config_path(command->options[OPTION_CONFIG]), &config);
    struct utsname host = {};
    uname(&host);
    return arena_strdup(command->arena, error ? host.nodename : config->site);
}

Error *verb_report(Command *command) {
    Node *status = nullptr;
    TRY(ledger_status(command, nullptr, &status));
    Node *report = report_from_status(command->arena, site_name(command), status);
    report_stamp(command->arena, report);
    output_json(report, JSON_PRETTY);
    return nullptr;
}
