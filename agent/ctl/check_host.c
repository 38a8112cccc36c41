#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

#include "agent/ctl/checklist.h"
#include "agent/system/process.h"
#include "transform/base/text.h"

enum {
    CLOCK_TOLERANCE_SECONDS = 24 * 60 * 60,
    LOW_DISK_MIB = 64,
};

/* With no network there is no true time to ask, but it cannot be before syncctl was built. */
static void check_clock(Checklist *list) {
    time_t now = time(nullptr);
    struct tm parts;
    char text[64] = "";
    if (gmtime_r(&now, &parts))
        strftime(text, sizeof text, "%Y-%m-%d %H:%M UTC", &parts);
    struct stat program;
    if (stat("/proc/self/exe", &program) == 0 && now + CLOCK_TOLERANCE_SECONDS < program.st_mtime)
        checklist_warn(list, "clock",
                       "it says %s, which is before this program was built.\n"
                       "syncd does not mind, but certificates will seem not yet valid.",
                       text);
    else
        checklist_pass(list, "clock", "%s", text);
}

static void check_state_folder(Checklist *list, const char *folder) {
    static const char name[] = "state folder";
    struct statvfs disk;
    if (access(folder, W_OK | X_OK) < 0 || statvfs(folder, &disk) < 0) {
        if (errno == ENOENT)
            checklist_pass(list, name, "%s will be made at the first start", folder);
        else if (errno == EACCES)
            checklist_warn(list, name, "%s is closed to you; syncd's user needs it", folder);
        else
            checklist_fail(list, name, error_from_errno("cannot write in %s", folder));
        return;
    }
    uintmax_t free_mib = (uintmax_t)disk.f_bavail * disk.f_frsize >> 20;
    if (free_mib < LOW_DISK_MIB)
        checklist_warn(list, name, "%s has only %ju MiB free", folder, free_mib);
    else
        checklist_pass(list, name, "%s, %ju MiB free", folder, free_mib);
}

static void add_credential(Arena *arena, Vector *files, const Credential *credential) {
    if (credential->file && !vector_contains_text(files, credential->file))
        vector_push(arena, files, credential->file);
}

static void add_source_credentials(Arena *arena, Vector *files, const SourceConfig *source) {
    const Credential *const credentials[] = {
        &source->password, &source->token,           &source->certificate,
        &source->key,      &source->ssh_key,         &source->known_hosts,
        &source->ca,       &source->allowed_signers, &source->keyring,
    };
    for (size_t i = 0; i < ARRAY_LENGTH(credentials); i++)
        add_credential(arena, files, credentials[i]);
}

static Vector credential_files(Arena *arena, const Config *config) {
    Vector files = {};
    VECTOR_EACH (const SourceConfig, source, &config->sources)
        add_source_credentials(arena, &files, source);
    add_source_credentials(arena, &files, &config->report.source);
    add_credential(arena, &files, &config->webhook_secret);
    VECTOR_EACH (const NotificationConfig, receiver, &config->notifications) {
        add_credential(arena, &files, &receiver->token);
        add_credential(arena, &files, &receiver->ca);
    }
    VECTOR_EACH (const AppConfig, app, &config->apps)
        add_credential(arena, &files, &app->decryption.age_key);
    return files;
}

/* Root can read what the service cannot, so root also tries as the state folder's owner.
 * Returns that user if the file is closed to them. */
static const struct passwd *user_locked_out(const Config *config, const char *file) {
    struct stat folder;
    if (geteuid() != 0 || stat(config->state_dir, &folder) < 0 || folder.st_uid == 0)
        return nullptr;
    setfsgid(folder.st_gid);
    setfsuid(folder.st_uid);
    AUTO_CLOSE int descriptor = open(file, O_RDONLY | O_CLOEXEC);
    setfsuid(0);
    setfsgid(getegid());
    return descriptor < 0 ? getpwuid(folder.st_uid) : nullptr;
}

static void check_credential(Checklist *list, const Config *config, const char *file) {
    const char *name = arena_format(list->arena, "credential %s", basename(file));
    AUTO_BUFFER Buffer content = {};
    Error *error = credential_read(&(Credential){.file = file}, &content);
    if (!error && content.length == 0)
        error = error_new(ERROR_INVALID, "%s is empty", file);
    const struct passwd *user = error ? nullptr : user_locked_out(config, file);
    if (error)
        checklist_fail(list, name, error);
    else if (user)
        checklist_warn(list, name,
                       "the user %s cannot read %s.\n"
                       "Give its group access, or pass the file with systemd's LoadCredential=.",
                       user->pw_name, file);
    else
        checklist_pass(list, name, "%s can be read", file);
}

static void check_program(Checklist *list, const char *program, const char *app) {
    const char *name = arena_format(list->arena, "program %s", program);
    AUTO_FREE char *path = process_find_program(program);
    if (path)
        checklist_pass(list, name, "%s", path);
    else
        checklist_fail(list, name,
                       error_new(ERROR_SYSTEM, "app %s needs it, and it is not in PATH", app));
}

static void check_programs(Checklist *list, const Config *config) {
    const char *decrypting_app = nullptr;
    const char *helm_app = nullptr;
    VECTOR_EACH (const AppConfig, app, &config->apps) {
        if (app->decryption.enabled)
            decrypting_app = app->name;
        if (app->helm)
            helm_app = app->name;
    }
    if (helm_app)
        check_program(list, "helm", helm_app);
    if (decrypting_app)
        check_program(list, "sops", decrypting_app);
}

void check_host(Checklist *list, const Config *config) {
    check_clock(list);
    check_state_folder(list, config->state_dir);
    Vector files = credential_files(list->arena, config);
    VECTOR_EACH (const char, file, &files)
        check_credential(list, config, file);
    check_programs(list, config);
}
