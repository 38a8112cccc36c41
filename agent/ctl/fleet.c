#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/config/config.h"
#include "agent/ctl/output.h"
#include "agent/ctl/verbs.h"
#include "agent/fleet/report.h"
#include "agent/fleet/summary.h"
#include "agent/system/file.h"
#include "agent/view/views.h"
#include "agent/worker/fetch.h"
#include "transform/base/text.h"

static void add_file(FleetSummary *fleet, const char *path, const char *from) {
    AUTO_BUFFER Buffer text = {};
    Error *error = file_read(path, REPORT_SIZE_LIMIT, &text);
    if (error)
        fleet_add_unreadable(fleet, from, error);
    else
        fleet_add_report(fleet, from, buffer_text(&text), text.length);
}

/* Only regular files: on media from a site, a link or a pipe could lead anywhere or block. */
static Error *add_files(FleetSummary *fleet, char *folder) {
    FTS *walk = fts_open((char *[]){folder, nullptr}, FTS_PHYSICAL | FTS_NOCHDIR, nullptr);
    if (!walk)
        return error_from_errno("cannot read %s", folder);
    for (FTSENT *entry; (entry = fts_read(walk));) {
        bool is_top = entry->fts_level == FTS_ROOTLEVEL;
        const char *from = is_top ? entry->fts_name : entry->fts_path + strlen(folder) + 1;
        if (!is_top && entry->fts_name[0] == '.')
            fts_set(walk, entry, FTS_SKIP);
        else if (entry->fts_info == FTS_F && (is_top || text_ends_with(from, ".json")))
            add_file(fleet, entry->fts_path, from);
        else if (entry->fts_info == FTS_DNR)
            fleet_add_unreadable(fleet, from,
                                 error_new(ERROR_DENIED, "%s", strerror(entry->fts_errno)));
    }
    fts_close(walk);
    return nullptr;
}

static Error *add_refs(FleetSummary *fleet, const SourceConfig *source) {
    TRY(source_config_check(source));
    Node *reports = nullptr;
    TRY(fetch_reports(fleet->arena, source, REPORT_REF_PREFIX, &reports));
    NODE_EACH (report, reports)
        fleet_add_report(fleet, report->key, node_text_or_empty(report), report->length);
    return nullptr;
}

/* The configured source with this name or url, for its credentials; or nullptr. */
static const SourceConfig *configured_source(const Config *config, const char *place) {
    if (text_equal(config->report.source.url, place))
        return &config->report.source;
    VECTOR_EACH (const SourceConfig, source, &config->sources)
        if (source->url && TEXT_IS_ONE_OF(place, source->name, source->url))
            return source;
    return nullptr;
}

static Error *add_remote(FleetSummary *fleet, const Command *command, const char *place) {
    AUTO_CONFIG Config *config = nullptr;
    AUTO_ERROR Error *error = config_load(config_path(command->options[OPTION_CONFIG]), &config);
    if (error && command->options[OPTION_CONFIG])
        return TAKE(error);
    const SourceConfig *source = error ? nullptr : configured_source(config, place);
    if (!source && !strchr(place, ':'))
        return error_new(ERROR_NOT_FOUND, "there is no folder or source \"%s\"", place);
    return add_refs(fleet, source ? source : &(SourceConfig){.name = "fleet", .url = place});
}

static bool folder_has(const char *folder, const char *name) {
    AUTO_FREE char *path = must_format("%s/%s", folder, name);
    return access(path, F_OK) == 0;
}

/* A working copy may hold reports both as files and as refs. */
static Error *add_local(FleetSummary *fleet, char *folder) {
    bool is_bare = folder_has(folder, "HEAD") && folder_has(folder, "objects");
    if (is_bare || folder_has(folder, ".git"))
        TRY(add_refs(fleet, &(SourceConfig){.name = "fleet", .url = folder}));
    return is_bare ? nullptr : add_files(fleet, folder);
}

Error *verb_fleet(Command *command) {
    FleetSummary fleet = {.arena = command->arena};
    AUTO_FREE char *folder = realpath(command->arguments[0], nullptr);
    if (!folder && errno == EACCES)
        return error_from_errno("cannot read %s", command->arguments[0]);
    TRY(folder ? add_local(&fleet, folder) : add_remote(&fleet, command, command->arguments[0]));
    output_document(command, fleet_document(&fleet), view_fleet);
    return nullptr;
}
