/* arguments.h: syncd's command line. Strings are borrowed from argv. */
#pragma once

#include "agent/daemon/daemon.h"

typedef struct {
    const char *config_file;
    ConfigOptions no_file;
    RunMode mode;
    bool dry_run;
    bool verbose;
    bool help;
    bool version;
} Arguments;

extern const char arguments_help[];

[[nodiscard]] Error *arguments_parse(int argc, char **argv, Arguments *out_arguments);
/* Reads the configuration that they name. It may be called again, for a reload. */
[[nodiscard]] Error *arguments_load_config(const Arguments *arguments, Config **out_config);
