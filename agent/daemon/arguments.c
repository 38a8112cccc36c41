#include "agent/daemon/arguments.h"

#include <getopt.h>
#include <unistd.h>

const char arguments_help[] =
    "Usage: syncd [--config FILE] [--once [--dry-run]]\n"
    "       syncd --repo URL [--path DIR] [--kubeconfig FILE] [--state-dir DIR]\n"
    "\n"
    "Keep Kubernetes clusters equal to git. Inspect and control it with syncctl.\n"
    "\n"
    "Options:\n"
    "  -c, --config FILE     Default: $SYNCD_CONFIG, or /etc/syncd/config.yaml\n"
    "      --once            Sync every app, then exit\n"
    "      --dry-run         With --once: print the diff, and write nothing\n"
    "      --repo URL        Run one app from this repository, with no file\n"
    "      --path DIR        That app's folder in the repository\n"
    "      --kubeconfig FILE That app's cluster\n"
    "      --state-dir DIR   Where to keep the ledger and the git mirrors\n"
    "  -v, --verbose         Log more\n"
    "  -h, --help            Show this help\n"
    "  -V, --version         Show the version\n"
    "\n"
    "Examples:\n"
    "  syncd --repo https://git.example.com/fleet.git --path overlays/edge\n"
    "  syncd --config site.yaml --once --dry-run\n";

/* The letters that are missing from getopt_long()'s string only identify long options. */
static const struct option options[] = {
    {"config", required_argument, nullptr, 'c'},    {"repo", required_argument, nullptr, 'r'},
    {"path", required_argument, nullptr, 'p'},      {"kubeconfig", required_argument, nullptr, 'k'},
    {"state-dir", required_argument, nullptr, 's'}, {"once", no_argument, nullptr, 'o'},
    {"dry-run", no_argument, nullptr, 'd'},         {"serve-stdio", no_argument, nullptr, 'S'},
    {"verbose", no_argument, nullptr, 'v'},         {"help", no_argument, nullptr, 'h'},
    {"version", no_argument, nullptr, 'V'},         {},
};

static Error *record_option(Arguments *arguments, int letter, const char *word) {
    switch (letter) {
    case 'c':
        arguments->config_file = optarg;
        break;
    case 'r':
        arguments->no_file.repository = optarg;
        break;
    case 'p':
        arguments->no_file.path = optarg;
        break;
    case 'k':
        arguments->no_file.kubeconfig = optarg;
        break;
    case 's':
        arguments->no_file.state_dir = optarg;
        break;
    case 'o':
        arguments->mode = RUN_ONCE;
        break;
    case 'S':
        arguments->mode = RUN_REQUEST;
        break;
    case 'd':
        arguments->dry_run = true;
        break;
    case 'v':
        arguments->verbose = true;
        break;
    case 'h':
        arguments->help = true;
        break;
    case 'V':
        arguments->version = true;
        break;
    case ':':
        return error_new(ERROR_USAGE, "%s needs a value", word);
    default:
        return error_new(ERROR_USAGE, "unknown option %s", word);
    }
    return nullptr;
}

static Error *check_combination(const Arguments *arguments) {
    const ConfigOptions *no_file = &arguments->no_file;
    if (arguments->dry_run && arguments->mode != RUN_ONCE)
        return error_new(ERROR_USAGE, "--dry-run needs --once");
    if (no_file->repository && arguments->config_file)
        return error_new(ERROR_USAGE, "give --repo or --config, not both");
    if (!no_file->repository && (no_file->path || no_file->kubeconfig))
        return error_new(ERROR_USAGE, "--path and --kubeconfig need --repo");
    return nullptr;
}

Error *arguments_parse(int argc, char **argv, Arguments *out_arguments) {
    *out_arguments = (Arguments){.mode = RUN_DAEMON};
    for (int letter; (letter = getopt_long(argc, argv, ":c:vhV", options, nullptr)) != -1;)
        TRY(record_option(out_arguments, letter, argv[optind - 1]));
    if (optind < argc)
        return error_new(ERROR_USAGE,
                         "syncd takes no argument such as \"%s\"; commands are syncctl's",
                         argv[optind]);
    return check_combination(out_arguments);
}

Error *arguments_load_config(const Arguments *arguments, Config **out_config) {
    if (arguments->no_file.repository)
        return config_from_options(&arguments->no_file, out_config);
    TRY(config_load(config_path(arguments->config_file), out_config));
    const char *folder = arguments->no_file.state_dir;
    if (folder) {
        AUTO_FREE char *here = folder[0] == '/' ? nullptr : get_current_dir_name();
        Arena *arena = &(*out_config)->arena;
        (*out_config)->state_dir = here ? arena_format(arena, "%s/%s", here, folder) : folder;
    }
    return nullptr;
}
