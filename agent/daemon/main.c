/* main.c: syncd. Runs the daemon until a signal, or for one sync, one diff or one request. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "agent/daemon/arguments.h"
#include "agent/daemon/control/control.h"
#include "agent/daemon/diff/diff.h"
#include "agent/service/service.h"
#include "agent/system/log.h"
#include "agent/system/owner.h"
#include "agent/view/views.h"
#include "agent/worker/worker.h"
#include "store/status.h"
#include "transform/base/text.h"

enum {
    EXIT_USAGE = 2
};

typedef struct {
    Arguments arguments;
    Daemon *daemon;
    Service *service;
    Control *control;
    Diff *diff;
    sd_event_source *signals[3];
    DaemonObserver observer;
    bool is_ending;
    bool has_ended;
    int exit_status;
} Program;

/* Takes over `error`. */
static int report_failure(Error *error) {
    log_error(nullptr, "%s", error->message);
    int exit_status = error->kind == ERROR_USAGE ? EXIT_USAGE : EXIT_FAILURE;
    error_free(error);
    return exit_status;
}

static void on_service_finished(void *context) {
    ((Program *)context)->has_ended = true;
}

static void end(Program *program, int exit_status) {
    if (program->is_ending)
        return;
    program->is_ending = true;
    program->exit_status = exit_status;
    service_finish(program->service, on_service_finished, program);
}

static int on_signal([[maybe_unused]] sd_event_source *source,
                     const struct signalfd_siginfo *signal, void *context) {
    Program *program = context;
    bool is_daemon = program->arguments.mode == RUN_DAEMON;
    if (signal->ssi_signo != SIGHUP || !is_daemon) {
        end(program, is_daemon ? EXIT_SUCCESS : EXIT_FAILURE);
    } else if (!program->is_ending) {
        Config *config = nullptr;
        Error *error = arguments_load_config(&program->arguments, &config);
        control_interrupt_jobs(program->control);
        service_reload(program->service, error, config);
    }
    return 0;
}

static Error *catch_signals(Program *program) {
    static const int caught[ARRAY_LENGTH(program->signals)] = {SIGTERM, SIGINT, SIGHUP};
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    sigset_t blocked;
    sigemptyset(&blocked);
    for (size_t i = 0; i < ARRAY_LENGTH(caught); i++) {
        sigaddset(&blocked, caught[i]);
        sigprocmask(SIG_BLOCK, &blocked, nullptr);
        if (sd_event_add_signal(event_loop(), &program->signals[i], caught[i], on_signal, program) <
            0)
            return error_new(ERROR_SYSTEM, "cannot wait for signals");
    }
    return nullptr;
}

static void on_diff(void *context, Error *error, Node *diff) {
    Program *program = context;
    program->diff = nullptr;
    if (error) {
        end(program, report_failure(error));
        return;
    }
    view_print(view_diff, diff, stdout);
    end(program, diff_has_differences(diff) ? EXIT_FAILURE : EXIT_SUCCESS);
}

static void end_sync_if_at_rest(void *context) {
    Program *program = context;
    Daemon *daemon = program->daemon;
    if (program->is_ending || daemon->standby || !daemon_is_at_rest(daemon) ||
        !daemon_commit(daemon))
        return;
    AUTO_ARENA Arena arena = {};
    Node *status = nullptr;
    Error *error = store_status(daemon->store, &arena, nullptr, false, &status);
    if (error) {
        end(program, report_failure(error));
        return;
    }
    view_print(view_apps, status, stdout);
    end(program, status_is_synced(status) ? EXIT_SUCCESS : EXIT_FAILURE);
}

/* The daemon has logged its fault. */
static void end_if_halted(void *context) {
    Program *program = context;
    diff_cancel(TAKE(program->diff));
    end(program, EXIT_FAILURE);
}

static void on_request_served(void *context) {
    end(context, EXIT_SUCCESS);
}

/* The service is ready: at once, or when a single run has settled who leads. */
static void begin_work(void *context, Error *error) {
    Program *program = context;
    if (error) {
        end(program, report_failure(error));
    } else if (program->arguments.dry_run) {
        program->diff = diff_start(program->daemon, &(DiffOrder){}, on_diff, program);
    } else if (program->arguments.mode == RUN_REQUEST) {
        control_serve(program->control, dup(STDIN_FILENO), on_request_served, program);
    } else if (program->arguments.mode == RUN_DAEMON) {
        control_listen(program->control);
    }
}

static Error *start(Program *program) {
    static const DaemonHandlers syncing = {.reviewed = end_sync_if_at_rest,
                                           .stopping = end_if_halted};
    static const DaemonHandlers diffing = {.stopping = end_if_halted};
    const Arguments *arguments = &program->arguments;
    AUTO_CONFIG Config *config = nullptr;
    TRY(arguments_load_config(arguments, &config));
    TRY(become_owner_of(config->state_dir));
    TRY(catch_signals(program));
    program->daemon = daemon_new(TAKE(config), arguments->dry_run ? RUN_REQUEST : arguments->mode,
                                 arguments->dry_run);
    program->service = service_new(program->daemon);
    program->control = control_new(program->daemon);
    program->observer = (DaemonObserver){arguments->dry_run ? &diffing : &syncing, program};
    if (arguments->mode == RUN_ONCE)
        daemon_observe(program->daemon, &program->observer);
    TRY(daemon_start(program->daemon));
    return service_start(program->service, begin_work, program);
}

static void clean_up(Program *program) {
    program->is_ending = true;
    diff_cancel(TAKE(program->diff));
    control_free(program->control);
    service_free(program->service);
    if (program->daemon)
        daemon_free(program->daemon);
    for (size_t i = 0; i < ARRAY_LENGTH(program->signals); i++)
        sd_event_source_unref(program->signals[i]);
    event_loop_close();
}

static int run(Program *program) {
    if (program->arguments.verbose)
        log_set_level(LOG_LEVEL_DEBUG);
    else if (program->arguments.mode == RUN_REQUEST)
        log_set_level(LOG_LEVEL_ERROR); /* Our stderr is that of syncctl's user. */
    Error *error = start(program);
    while (!error && !program->has_ended)
        if (sd_event_run(event_loop(), UINT64_MAX) < 0)
            error = error_new(ERROR_SYSTEM, "the event loop failed");
    clean_up(program);
    return error ? report_failure(error) : program->exit_status;
}

int main(int argc, char **argv) {
    if (argc == 3 && text_equal(argv[1], "--worker"))
        return worker_main(argv[2]);
    Program program = {};
    Error *error = arguments_parse(argc, argv, &program.arguments);
    if (error)
        return report_failure(error_hint(error, "Run \"syncd --help\" for examples."));
    if (!program.arguments.help && !program.arguments.version)
        return run(&program);
    fputs(program.arguments.help ? arguments_help : "syncd " SYNCD_VERSION "\n", stdout);
    return EXIT_SUCCESS;
}
