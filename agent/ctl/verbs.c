#include "agent/ctl/verbs.h"

#include "transform/base/text.h"

#define OBJECT_OPTIONS (TAKES(NAMESPACE) | TAKES(APP) | TAKES(OUTPUT))

const Verb verb_table[] = {
    {
        .name = "build",
        .arguments = "[DIR]",
        .summary = "Render a kustomization to stdout, as kustomize does",
        .run_raw = verb_build,
    },
    {
        .name = "status",
        .arguments = "[APP]",
        .max_arguments = 1,
        .options = TAKES(WATCH) | TAKES(OUTPUT),
        .summary = "Show state, revision, health and findings",
        .description =
            "Show each app's state, revision, health and findings, and whether syncd runs.\n"
            "Exits 1 if an app is not Synced, or if syncd should be running and is not.",
        .examples = "syncctl status\n"
                    "syncctl status shop --watch\n"
                    "syncctl status -o json",
        .run = verb_status,
    },
    {
        .name = "diff",
        .arguments = "[APP]",
        .max_arguments = 1,
        .options = TAKES(REVISION) | TAKES(LOCAL) | TAKES(OUTPUT),
        .summary = "Show what a sync would change",
        .description = "Show what a sync would change, leaf by leaf, with secrets masked.\n"
                       "Nothing is written to the cluster. Exits 1 if there is a difference.",
        .examples = "syncctl diff\n"
                    "syncctl diff shop --revision v1.4.0\n"
                    "syncctl diff shop --local /srv/fleet",
        .run = verb_diff,
    },
    {
        .name = "sync",
        .arguments = "[APP]",
        .max_arguments = 1,
        .options = TAKES(OUTPUT),
        .summary = "Fetch and sync now",
        .description =
            "Fetch and sync now, show progress, and return when it has ended. This also ends\n"
            "a rollback. Exits 1 if an app is not Synced afterwards.",
        .examples = "syncctl sync\n"
                    "syncctl sync shop",
        .run = verb_sync,
    },
    {
        .name = "blame",
        .arguments = "KIND/NAME [PATH]",
        .min_arguments = 1,
        .max_arguments = 2,
        .options = OBJECT_OPTIONS,
        .summary = "Show which commit, file and line wrote each leaf",
        .description =
            "Show each leaf's value, app, commit, file, line and step, and who else manages\n"
            "it. With a path, also show that leaf's history.",
        .examples = "syncctl blame deployment/web -n shop\n"
                    "syncctl blame deploy/web spec.replicas -n shop",
        .run = verb_blame,
    },
    {
        .name = "history",
        .arguments = "APP",
        .min_arguments = 1,
        .max_arguments = 1,
        .options = TAKES(OUTPUT),
        .summary = "List past syncs",
        .description = "List an app's past syncs, newest first, with how many objects each one\n"
                       "created (+), changed (~) and deleted (-).",
        .examples = "syncctl history shop",
        .run = verb_history,
    },
    {
        .name = "rollback",
        .arguments = "APP [REV]",
        .min_arguments = 1,
        .max_arguments = 2,
        .options = TAKES(OUTPUT),
        .summary = "Go back to an earlier revision",
        .description =
            "Go back to a revision, by default the previous one. It needs no network, and\n"
            "lasts until a new commit or `syncctl sync`.",
        .examples = "syncctl rollback shop\n"
                    "syncctl rollback shop 91be07d",
        .run = verb_rollback,
    },
    {
        .name = "suspend",
        .arguments = "APP",
        .min_arguments = 1,
        .max_arguments = 1,
        .options = TAKES(OUTPUT),
        .summary = "Stop all writes for an app",
        .description = "Stop all writes for an app until `syncctl resume`, across restarts too.",
        .examples = "syncctl suspend shop",
        .run = verb_suspend,
    },
    {
        .name = "resume",
        .arguments = "APP",
        .min_arguments = 1,
        .max_arguments = 1,
        .options = TAKES(OUTPUT),
        .summary = "End a suspension",
        .description = "End a suspension, and bring the app up to date.",
        .examples = "syncctl resume shop",
        .run = verb_resume,
    },
    {
        .name = "hold",
        .arguments = "KIND/NAME PATH",
        .min_arguments = 2,
        .max_arguments = 2,
        .options = OBJECT_OPTIONS | TAKES(FOR),
        .summary = "Let a manual change stand for a while",
        .description =
            "Leave a leaf, or all leaves under a path, at the live value until an expiry.\n"
            "Hold first and edit afterwards, as drift is repaired at once.",
        .examples = "syncctl hold deployment/web spec.replicas -n shop --for 2h",
        .run = verb_hold,
    },
    {
        .name = "release",
        .arguments = "KIND/NAME [PATH]",
        .min_arguments = 1,
        .max_arguments = 2,
        .options = OBJECT_OPTIONS,
        .summary = "End a hold early",
        .description = "End a hold, or all of an object's holds, and put git's value back.",
        .examples = "syncctl release deployment/web spec.replicas -n shop\n"
                    "syncctl release deployment/web -n shop",
        .run = verb_release,
    },
    {
        .name = "prune",
        .arguments = "APP",
        .min_arguments = 1,
        .max_arguments = 1,
        .options = TAKES(CONFIRM) | TAKES(OUTPUT),
        .summary = "List or confirm held deletions",
        .description =
            "List the deletions that syncd holds back as risky, such as those of a Namespace\n"
            "or a volume claim. With --confirm, carry them out.",
        .examples = "syncctl prune shop\n"
                    "syncctl prune shop --confirm",
        .run = verb_prune,
    },
    {
        .name = "adopt",
        .arguments = "APP",
        .min_arguments = 1,
        .max_arguments = 1,
        .options = TAKES(CONFIRM) | TAKES(OUTPUT),
        .summary = "List or remove an earlier deployer's leftovers",
        .description =
            "List the fields that an earlier deployer left on an app's objects, and that git\n"
            "lacks. With --confirm, remove them, so that the objects are wholly the app's.",
        .examples = "syncctl adopt shop\n"
                    "syncctl adopt shop --confirm",
        .run = verb_adopt,
    },
    {
        .name = "import",
        .arguments = "FILE",
        .min_arguments = 1,
        .max_arguments = 1,
        .options = TAKES(SOURCE) | TAKES(OUTPUT),
        .summary = "Take in a git bundle",
        .description =
            "Move a source to the commit in a file from `git bundle create`. A bundle that is\n"
            "old, incomplete or not signed as `verify` demands is refused.",
        .examples = "syncctl import update.bundle\n"
                    "syncctl import --source usb /media/usb/full.bundle",
        .run = verb_import,
    },
    {
        .name = "images",
        .arguments = "[APP]",
        .max_arguments = 1,
        .options = TAKES(REVISION) | TAKES(LOCAL) | TAKES(OUTPUT),
        .summary = "List the container images that a revision needs",
        .description =
            "List the container images that the apps need, one a line, for mirroring. With\n"
            "`-` for APP, list those of the manifests on stdin, which needs no configuration.",
        .examples = "syncctl images\n"
                    "syncctl images shop --revision v1.4.0\n"
                    "syncctl build overlays/edge | syncctl images -",
        .run = verb_images,
    },
    {
        .name = "report",
        .arguments = "",
        .options = TAKES(OUTPUT),
        .summary = "Print this site's state as JSON",
        .description = "Print this site's state as JSON, for `syncctl fleet`. It holds no secrets.",
        .examples = "syncctl report > /media/usb/reports/$(hostname).json",
        .run = verb_report,
    },
    {
        .name = "fleet",
        .arguments = "DIR|URL",
        .min_arguments = 1,
        .max_arguments = 1,
        .options = TAKES(OUTPUT),
        .summary = "Show many sites' reports, worst first",
        .description =
            "Show every site's state, revision, findings and age, worst first. Reports are\n"
            "the .json files in a folder, or those that sites pushed to a git repository.\n"
            "A URL or name that the configuration has as a source uses its credentials.",
        .examples = "syncctl fleet /media/usb/reports\n"
                    "syncctl fleet git@git.example.com:fleet.git",
        .run = verb_fleet,
    },
    {
        .name = "check",
        .arguments = "",
        .options = TAKES(OUTPUT),
        .summary = "Test the configuration, sources and clusters",
        .description =
            "Test the configuration file, the clock, the credentials, and access to each\n"
            "source and cluster. It changes nothing, and needs no running syncd.",
        .examples = "syncctl check\n"
                    "syncctl check --config new.yaml",
        .run = verb_check,
    },
    {},
};

Error *verb_find(const char *name, const Verb **out_verb) {
    NearMiss search = {.wanted = name};
    for (const Verb *verb = verb_table; verb->name; verb++) {
        if (text_equal(verb->name, name)) {
            *out_verb = verb;
            return nullptr;
        }
        near_miss_offer(&search, verb->name);
    }
    Error *error = error_new(ERROR_USAGE, "unknown command \"%s\"", name);
    if (search.best)
        return error_hint(error, "Did you mean \"%s\"?", search.best);
    return error_hint(error, "Run \"syncctl --help\" for the list.");
}
