#include "agent/config/source.h"

#include <inttypes.h>
#include <string.h>

#include "agent/git/refs.h"
#include "agent/git/semver.h"
#include "agent/git/url.h"
#include "agent/system/file.h"
#include "agent/system/timer.h"
#include "transform/base/digest.h"
#include "transform/base/text.h"

#define DEFAULT_INTERVAL (1 * MINUTES)
#define DEFAULT_TIMEOUT (20 * SECONDS)

enum {
    CREDENTIAL_LIMIT = 16 * 1024 * 1024
};

typedef enum {
    FIELD_TEXT,
    FIELD_DURATION,
    FIELD_SWITCH,
} FieldKind;

#define FIELD(kind, member) {#member, kind, offsetof(SourceConfig, member)}
// NOLINTNEXTLINE(bugprone-macro-parentheses): `member` is a name.
#define CREDENTIAL(member) FIELD(FIELD_TEXT, member.file), FIELD(FIELD_TEXT, member.text)

static const struct {
    const char *key;
    FieldKind kind;
    size_t offset;
} fields[] = {
    FIELD(FIELD_TEXT, name),
    FIELD(FIELD_TEXT, url),
    FIELD(FIELD_TEXT, inbox),
    FIELD(FIELD_TEXT, ref.commit),
    FIELD(FIELD_TEXT, ref.name),
    FIELD(FIELD_TEXT, ref.semver),
    FIELD(FIELD_TEXT, ref.tag),
    FIELD(FIELD_TEXT, ref.branch),
    FIELD(FIELD_DURATION, interval),
    FIELD(FIELD_DURATION, timeout),
    FIELD(FIELD_TEXT, username),
    CREDENTIAL(password),
    CREDENTIAL(token),
    CREDENTIAL(certificate),
    CREDENTIAL(key),
    CREDENTIAL(ssh_key),
    CREDENTIAL(known_hosts),
    CREDENTIAL(ca),
    FIELD(FIELD_TEXT, proxy),
    CREDENTIAL(allowed_signers),
    CREDENTIAL(keyring),
    FIELD(FIELD_SWITCH, allow_rewind),
    FIELD(FIELD_SWITCH, skip_submodules),
    FIELD(FIELD_SWITCH, refuse_remote_bases),
    FIELD(FIELD_SWITCH, untrusted),
};

Node *source_config_to_node(Arena *arena, const SourceConfig *source) {
    Node *node = node_new(arena, NODE_MAP, nullptr);
    for (size_t i = 0; i < ARRAY_LENGTH(fields); i++) {
        const void *member = (const char *)source + fields[i].offset;
        if (fields[i].kind == FIELD_TEXT)
            node_put_string(arena, node, fields[i].key, *(const char *const *)member);
        else if (fields[i].kind == FIELD_DURATION)
            node_put_int(arena, node, fields[i].key, (int64_t)(*(const uint64_t *)member));
        else
            node_put_bool(arena, node, fields[i].key, *(const bool *)member);
    }
    return node;
}

SourceConfig source_config_from_node(const Node *node) {
    SourceConfig source = {};
    for (size_t i = 0; i < ARRAY_LENGTH(fields); i++) {
        void *member = (char *)&source + fields[i].offset;
        const Node *value = node_find(node, fields[i].key);
        if (fields[i].kind == FIELD_TEXT)
            *(const char **)member = node_text(value);
        else if (fields[i].kind == FIELD_DURATION)
            *(uint64_t *)member = (uint64_t)node_int(value, 0);
        else
            *(bool *)member = node_bool(value, false);
    }
    return source;
}

bool credential_is_set(const Credential *credential) {
    return credential->file || credential->text;
}

Error *credential_read(const Credential *credential, Buffer *out) {
    if (credential->file)
        return error_as(file_read(credential->file, CREDENTIAL_LIMIT, out), ERROR_DENIED);
    if (credential->text)
        buffer_append_text(out, credential->text);
    return nullptr;
}

Error *credential_read_text(Arena *arena, const Credential *credential, const char **out_text) {
    AUTO_BUFFER Buffer content = {};
    TRY(credential_read(credential, &content));
    const char *from = buffer_text(&content);
    if (text_starts_with(from, BYTE_ORDER_MARK))
        from += strlen(BYTE_ORDER_MARK);
    char *text = arena_alloc(arena, content.length + 1);
    size_t length = 0;
    for (; *from; from++)
        if (*from != '\r')
            text[length++] = *from;
    while (length > 0 && text[length - 1] == '\n')
        text[--length] = '\0';
    *out_text = credential_is_set(credential) ? text : nullptr;
    return nullptr;
}

uint64_t source_interval(const SourceConfig *source) {
    return source->interval ? source->interval : DEFAULT_INTERVAL;
}

uint64_t source_timeout(const SourceConfig *source) {
    return source->timeout ? source->timeout : DEFAULT_TIMEOUT;
}

char *source_identity(const SourceConfig *source) {
    AUTO_ARENA Arena arena = {};
    const char *url = source->url ? url_redact(&arena, source->url) : "";
    return must_format("%016" PRIx64, digest_quick(url, strlen(url)));
}

bool source_verifies(const SourceConfig *source) {
    return credential_is_set(&source->allowed_signers) || credential_is_set(&source->keyring);
}

bool source_is_forward_only(const SourceConfig *source) {
    return (source->inbox || !source->url || source_verifies(source)) && !source->allow_rewind;
}

static Error *check_ref(const SourceRef *ref) {
    if (ref->commit && !is_object_id(ref->commit, ID_LENGTH))
        return error_new(ERROR_USAGE, "ref.commit must be a full commit id of 40 hex digits");
    const char *const names[] = {ref->name, ref->tag, ref->branch};
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
        if (names[i] && !ref_name_is_valid(names[i]))
            return error_new(ERROR_USAGE, "\"%s\" is not a name that git allows for a ref",
                             names[i]);
    return ref->semver ? semver_range_check(ref->semver) : nullptr;
}

static Error *check_url(const SourceConfig *source) {
    AUTO_ARENA Arena arena = {};
    Url url;
    TRY(url_parse(&arena, source->url, &url));
    if (source->untrusted && url.scheme == URL_LOCAL)
        return error_new(ERROR_USAGE,
                         "the URL %s is refused: content from git may not name a path "
                         "of this host",
                         url_redact(&arena, source->url));
    if (url.scheme == URL_SSH && source->proxy)
        return error_new(ERROR_USAGE, "proxy works with https and http URLs, but not with SSH");
    return nullptr;
}

static Error *check_fields(const SourceConfig *source) {
    if (source->url)
        TRY(check_url(source));
    TRY(check_ref(&source->ref));
    if (credential_is_set(&source->certificate) != credential_is_set(&source->key))
        return error_new(ERROR_USAGE, "a client certificate needs both certFile and keyFile");
    if (credential_is_set(&source->password) && credential_is_set(&source->token))
        return error_new(ERROR_USAGE, "give a password or a token, not both");
    return nullptr;
}

Error *source_config_check(const SourceConfig *source) {
    return error_as(check_fields(source), ERROR_USAGE);
}

Error *source_config_for_url(Arena *arena, const SourceConfig *parent, const char *url,
                             SourceConfig *out_source) {
    Url own = {.host = ""};
    Url other;
    if (parent->url)
        TRY(url_parse(arena, parent->url, &own));
    TRY(url_parse(arena, url, &other));

    SourceConfig source = {.ca = parent->ca, .timeout = parent->timeout, .untrusted = true};
    if (url_same_server(&own, &other)) {
        source = *parent;
        source.ref = (SourceRef){};
        source.username = parent->username ? parent->username : own.user;
        if (!credential_is_set(&parent->password))
            source.password.text = own.password;
    }
    source.url = url;
    source.proxy = other.scheme == URL_SSH ? nullptr : parent->proxy;
    TRY(error_as(check_url(&source), ERROR_INVALID));
    *out_source = source;
    return nullptr;
}
