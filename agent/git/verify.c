#include "agent/git/verify.h"

#include <string.h>
#include <time.h>

#include "agent/git/lend.h"
#include "agent/git/objects.h"
#include "agent/system/heartbeat.h"
#include "agent/system/process.h"
#include "agent/system/timer.h"
#include "transform/base/digest.h"
#include "transform/base/text.h"

#define PROGRAM_TIMEOUT (10 * SECONDS)

static const char ssh_mark[] = "-----BEGIN SSH SIGNATURE-----";
static const char pgp_mark[] = "-----BEGIN PGP SIGNATURE-----";

typedef struct {
    const char *signature; /* Ends with a NUL. */
    const char *payload;
    size_t payload_length;
    time_t date;
} Signed;

static Error *run(const char *const *argv, const Signed *subject, ChildResult *out) {
    heartbeat();
    const ChildOptions options = {
        .argv = argv,
        .environment = (const char *const[]){"TZ=UTC", "LC_ALL=C", nullptr},
        .input = subject->payload,
        .input_length = subject->payload_length,
        .timeout = PROGRAM_TIMEOUT,
    };
    return child_run(&options, out);
}

/* A key's valid-after and valid-before are held against the commit's date, as git does it, so the
 * machine's clock plays no part. */
static const char *date_option(Arena *arena, time_t date) {
    char text[sizeof "-Overify-time=20000101000000"] = "";
    struct tm parts;
    if (date <= 0 || !gmtime_r(&date, &parts) ||
        !strftime(text, sizeof text, "-Overify-time=%Y%m%d%H%M%S", &parts))
        return "-Overify-time=19700102";
    return arena_strdup(arena, text);
}

static Error *verify_ssh(Arena *arena, const Credential *signers, const Signed *subject,
                         const char *signature) {
    if (!credential_is_set(signers))
        return error_new(ERROR_INVALID, "has an SSH signature, but verify has no allowedSigners");
    AUTO_CLOSE int signers_file = -1;
    const char *path = nullptr;
    TRY(lend_credential(arena, signers, &signers_file, &path));
    const char *date = date_option(arena, subject->date);

    AUTO_CHILD_RESULT ChildResult found = {};
    TRY(run((const char *const[]){"ssh-keygen", "-Y", "find-principals", "-f", path, "-s",
                                  signature, date, nullptr},
            subject, &found));
    if (found.status != 0 || found.output.length == 0)
        return error_new(ERROR_INVALID, "has a signature by a key that is not in allowedSigners");
    char *rest = nullptr;
    for (char *name = strtok_r(found.output.data, "\n", &rest); name;
         name = strtok_r(nullptr, "\n", &rest)) {
        AUTO_CHILD_RESULT ChildResult checked = {};
        TRY(run((const char *const[]){"ssh-keygen", "-Y", "verify", "-n", "git", "-f", path, "-I",
                                      name, "-s", signature, date, nullptr},
                subject, &checked));
        if (checked.status == 0)
            return nullptr;
    }
    return error_new(ERROR_INVALID, "has a signature that is not valid");
}

/* gpgv reads only binary keys. Armour is base64 between headers and a "=" checksum. */
static Error *read_keyring(const Credential *keyring, Buffer *out) {
    AUTO_BUFFER Buffer content = {};
    TRY(credential_read(keyring, &content));
    if (!text_contains(content.data, "-----BEGIN PGP PUBLIC KEY BLOCK-----")) {
        buffer_append(out, buffer_text(&content), content.length);
        return nullptr;
    }
    AUTO_BUFFER Buffer encoded = {};
    bool is_inside = false;
    char *rest = nullptr;
    for (char *line = strtok_r(content.data, "\r\n", &rest); line;
         line = strtok_r(nullptr, "\r\n", &rest)) {
        if (text_contains(line, "-----")) {
            if (!base64_decode(out, buffer_text(&encoded), encoded.length))
                return error_new(ERROR_DENIED, "the keyring's armour is damaged");
            buffer_clear(&encoded);
            is_inside = text_contains(line, "-----BEGIN");
        } else if (is_inside && line[0] != '=' && !strchr(line, ':')) {
            buffer_append(&encoded, line, strcspn(line, " \t"));
        }
    }
    return nullptr;
}

static Error *verify_pgp(Arena *arena, const Credential *keyring, const Signed *subject,
                         const char *signature) {
    if (!credential_is_set(keyring))
        return error_new(ERROR_INVALID, "has an OpenPGP signature, but verify has no keyring");
    AUTO_BUFFER Buffer keys = {};
    TRY(read_keyring(keyring, &keys));
    AUTO_CLOSE int keys_file = -1;
    const char *path = nullptr;
    TRY(lend_bytes(arena, keys.data, keys.length, &keys_file, &path));

    AUTO_CHILD_RESULT ChildResult result = {};
    TRY(run((const char *const[]){"gpgv", "--homedir", "/nonexistent", "--ignore-time-conflict",
                                  "--status-fd", "1", "--keyring", path, signature, "-", nullptr},
            subject, &result));
    /* gpgv exits with 0 for a revoked or expired key too. */
    const char *status = buffer_text(&result.output);
    if (result.status == 0 && text_contains(status, "\n[GNUPG:] GOODSIG "))
        return nullptr;
    if (text_contains(status, "[GNUPG:] NO_PUBKEY "))
        return error_new(ERROR_INVALID, "has a signature by a key that is not in the keyring");
    if (text_contains(status, "KEYSIG "))
        return error_new(ERROR_INVALID, "has a signature by a key that is revoked or has expired");
    return error_new(ERROR_INVALID, "has a signature that is not valid");
}

static Error *verify_signed(const SourceConfig *source, const Signed *subject) {
    AUTO_ARENA Arena arena = {};
    AUTO_CLOSE int file = -1;
    const char *path = nullptr;
    const char *signature = arena_format(&arena, "%s\n", subject->signature);
    TRY(lend_bytes(&arena, signature, strlen(signature), &file, &path));
    if (text_starts_with(signature, ssh_mark))
        return verify_ssh(&arena, &source->allowed_signers, subject, path);
    if (text_starts_with(signature, pgp_mark))
        return verify_pgp(&arena, &source->keyring, subject, path);
    return error_new(ERROR_INVALID, "has a signature that is neither SSH nor OpenPGP");
}

static Error *verify_commit(Mirror *mirror, const SourceConfig *source, const char *commit) {
    git_oid id = id_from_text(commit);
    CLEANUP(git_buf_dispose) git_buf signature = {};
    CLEANUP(git_buf_dispose) git_buf payload = {};
    if (git_commit_extract_signature(&signature, &payload, mirror->repository, &id, nullptr) < 0)
        return error_new(ERROR_INVALID, "has no signature");
    return verify_signed(source, &(Signed){signature.ptr, payload.ptr, payload.size,
                                           mirror_commit_time(mirror, commit)});
}

/* A tag's signature is the end of its text. */
static Error *verify_tag(Mirror *mirror, const SourceConfig *source, const Ref *ref) {
    const git_oid id = id_from_text(ref->id);
    AUTO_GIT(tag) git_tag *tag = nullptr;
    AUTO_GIT(odb_object) git_odb_object *object = nullptr;
    if (git_tag_lookup(&tag, mirror->repository, &id) < 0 ||
        git_odb_read(&object, mirror->odb, &id) < 0)
        return object_error(&id);
    /* Else any signed tag could be passed off as the newest release. */
    if (!text_equal(git_tag_name(tag), ref->name + strlen(TAG_PREFIX)))
        return error_new(ERROR_INVALID, "was made under another name, so its signature is void");

    const char *text = git_odb_object_data(object);
    const char *signature = nullptr;
    for (const char *at = text; (at = strstr(at, "\n-----BEGIN ")); at++)
        signature = at + 1;
    if (!signature)
        return error_new(ERROR_INVALID, "has no signature");
    time_t date = git_tag_tagger(tag) ? git_tag_tagger(tag)->when.time : 0;
    return verify_signed(source, &(Signed){signature, text, (size_t)(signature - text), date});
}

Error *verify_signature(Mirror *mirror, const SourceConfig *source, const Ref *ref,
                        const char *commit) {
    if (!source_verifies(source))
        return nullptr;
    AUTO_ERROR Error *tag_error = nullptr;
    if (text_starts_with(ref->name, TAG_PREFIX) && !text_equal(ref->id, commit)) {
        tag_error = verify_tag(mirror, source, ref);
        if (!tag_error || tag_error->kind != ERROR_INVALID)
            return error_wrap(TAKE(tag_error), "cannot verify %s", ref->name);
    }
    AUTO_ERROR Error *error = verify_commit(mirror, source, commit);
    if (!error || error->kind != ERROR_INVALID)
        return error_wrap(TAKE(error), "cannot verify commit %.12s", commit);
    if (tag_error)
        return error_new(ERROR_INVALID, "verification failed: %s %s, and its commit %.12s %s",
                         ref->name, tag_error->message, commit, error->message);
    return error_new(ERROR_INVALID, "verification failed: commit %.12s %s", commit, error->message);
}

static Error *check_keys(const Credential *keys, const char *key, const char *program) {
    if (!credential_is_set(keys))
        return nullptr;
    AUTO_BUFFER Buffer content = {};
    TRY(error_wrap(credential_read(keys, &content), "%s", key));
    if (content.length == 0)
        return error_new(ERROR_INVALID, "%s is empty, so no commit can be accepted", key);
    AUTO_FREE char *path = process_find_program(program);
    return path ? nullptr
                : error_new(ERROR_SYSTEM, "%s needs %s, which is not in PATH", key, program);
}

Error *verify_check_keys(const SourceConfig *source) {
    TRY(check_keys(&source->allowed_signers, "verify.allowedSigners", "ssh-keygen"));
    return check_keys(&source->keyring, "verify.keyring", "gpgv");
}
