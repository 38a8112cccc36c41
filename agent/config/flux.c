#include "agent/config/flux.h"

#include <string.h>

#include "agent/config/app_fields.h"
#include "agent/config/config_fields.h"
#include "agent/system/timer.h"
#include "transform/base/text.h"

#define FLUX_NAMESPACE "flux-system"
#define FLUX_TIMEOUT_MARGIN (30 * SECONDS)
#define FLUX(member) .offset = offsetof(FluxSource, member)

enum {
    FULL_NAME_LIMIT = 122 /* A field manager has 128 characters, and starts with "syncd/". */
};

static const char *text_or(const char *text, const char *fallback) {
    return text_is_empty(text) ? fallback : text;
}

ObjectReference flux_identity(const Node *document) {
    return (ObjectReference){
        .namespace = text_or(NODE_TEXT(document, "metadata", "namespace"), FLUX_NAMESPACE),
        .name = NODE_TEXT(document, "metadata", "name"),
        .origin = document->origin,
    };
}

ObjectReference flux_source_reference(const Node *kustomization) {
    const Node *reference = NODE_GET(kustomization, "spec", "sourceRef");
    ObjectReference source = flux_identity(kustomization);
    source.namespace = text_or(NODE_TEXT(reference, "namespace"), source.namespace);
    source.name = NODE_TEXT(reference, "name");
    return source;
}

const char *flux_full_name(Arena *arena, const char *relative, const ObjectReference *identity) {
    int root_length = (int)strcspn(relative, "/");
    if (text_equal(identity->namespace, FLUX_NAMESPACE))
        return arena_format(arena, "%.*s/%s", root_length, relative, identity->name);
    return arena_format(arena, "%.*s/%s/%s", root_length, relative, identity->namespace,
                        identity->name);
}

static bool is_object_name(const char *text) {
    return *text && *text != '.' && !text[strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789-.")];
}

/* Most settings end up in status, in the ledger or in messages. */
static Error *refuse_secrets(const Node *node) {
    if (TEXT_IS_ONE_OF(node->key, "substitute", "commonMetadata"))
        return nullptr;
    /* Messages hide the credentials in a URL, though not its other parts. */
    if (text_equal(node->key, "url") && text_contains(node_text(node), "@") &&
        text_starts_with(node_text(node), "http"))
        return nullptr;
    if (node_is_scalar(node) && node->flags)
        return error_at(&node->origin, "this setting cannot come from a secret");
    NODE_EACH (child, node)
        TRY(refuse_secrets(child));
    return nullptr;
}

static Error *read_spec(Arena *arena, const Field *table, const Node *document, void *target) {
    const Node *spec = node_find(document, "spec");
    if (!spec)
        return error_at(&document->origin, "this %s has no spec", NODE_TEXT(document, "kind"));
    AUTO_ERROR Error *error = fields_read(&(Reading){.arena = arena}, table, spec, target);
    TRY(refuse_secrets(spec));
    return TAKE(error);
}

static AppConfig inherit(const AppConfig *parent) {
    AppConfig child = app_config_defaults();
    child.parent = parent->name;
    child.source = parent->source;
    child.cluster = parent->cluster;
    child.observe = parent->observe;
    child.rollback = parent->rollback;
    child.exclusive = parent->exclusive;
    child.expand = true;
    child.helm = parent->helm;
    child.remote_bases = parent->remote_bases;
    child.source_ignore = parent->source_ignore;
    child.service_account = parent->service_account;
    child.kubeconfig = parent->kubeconfig;
    child.decryption.age_key = parent->decryption.age_key;
    return child;
}

/* Those documents never reach the cluster. Returns whether there were any. */
static bool drop_checks_of_documents(Vector *checks) {
    size_t count = checks->count;
    for (size_t i = count; i-- > 0;) {
        const ObjectReference *check = checks->items[i];
        if (TEXT_IS_ONE_OF(check->kind, "Kustomization", "GitRepository") &&
            (!check->api_version || text_contains(check->api_version, ".toolkit.fluxcd.io/")))
            vector_remove(checks, check);
    }
    return checks->count < count;
}

static Error *check_deletion_policy(const AppConfig *app) {
    const Node *policy = node_find(app->definition, "deletionPolicy");
    const char *text = node_text(policy);
    if (!text || text_equal(text, "MirrorPrune") || text_equal(text, "Orphan") != app->prune)
        return nullptr;
    return error_hint(
        error_at(&policy->origin, "syncd does not implement deletionPolicy %s with prune: %s", text,
                 app->prune ? "true" : "false"),
        "Remove it. The objects of a removed Kustomization stay until `syncctl prune --confirm`.");
}

static Error *check_variable_sources(const AppConfig *child) {
    VECTOR_EACH (const ObjectReference, reference, &child->substitute_from)
        if (reference->namespace)
            return error_at(&reference->origin, "substituteFrom takes no namespace in Flux");
    return nullptr;
}

Error *flux_read_kustomization(Arena *arena, const AppConfig *parent, const Node *document,
                               AppConfig *out) {
    ObjectReference identity = flux_identity(document);
    const char *name = flux_full_name(arena, parent->name, &identity);
    *out = inherit(parent);
    if (!is_object_name(identity.name) || !is_object_name(identity.namespace) ||
        strlen(name) > FULL_NAME_LIMIT)
        return error_hint(error_at(&document->origin, "%s cannot be the name of an app", name),
                          "Use lower-case letters, digits, \"-\" and \".\", and at most %d in all.",
                          FULL_NAME_LIMIT);
    out->name = name;
    out->namespace = identity.namespace;
    out->origin = document->origin;
    out->definition = node_find(document, "spec");
    Error *error = read_spec(arena, flux_app_fields, document, out);
    out->service_account = text_or(out->service_account, parent->service_account);
    if (node_count(node_find(out->definition, "kubeConfig")) > 0)
        out->kubeconfig.namespace = identity.namespace;
    TRY(error);

    if (out->interval > 0 && node_is_nothing(node_find(out->definition, "timeout")))
        out->timeout = out->interval > 2 * FLUX_TIMEOUT_MARGIN ? out->interval - FLUX_TIMEOUT_MARGIN
                                                               : FLUX_TIMEOUT_MARGIN;

    VECTOR_EACH (ObjectReference, dependency, &out->depends_on) {
        dependency->namespace = text_or(dependency->namespace, identity.namespace);
        dependency->name = flux_full_name(arena, parent->name, dependency);
    }
    out->covers_children = drop_checks_of_documents(&out->health_checks) || out->wait;
    TRY(check_deletion_policy(out));
    return check_variable_sources(out);
}

static const Field verify_fields[] = {
    {"mode", check_text, .choices = CHOICES("HEAD", "head")},
    {"secretRef", read_reference, .required = true, .fields = local_reference_fields},
    {},
};

const Field flux_source_fields[] = {
    {"url", read_text, FLUX(source.url), .required = true},
    {"ref", read_map, FLUX(source.ref), .fields = source_ref_fields},
    {"interval", read_duration, FLUX(source.interval)},
    {"timeout", read_duration, FLUX(source.timeout)},
    {"secretRef", read_reference, FLUX(credentials), .fields = local_reference_fields},
    {"verify", read_map, FLUX(signers), .fields = verify_fields},
    {"ignore", read_text, FLUX(ignore)},
    {"sparseCheckout", .read = check_text_list},
    {"recurseSubmodules", read_negated_bool, FLUX(source.skip_submodules)},
    {"provider", check_text, .choices = CHOICES("generic")},
    {"include", refuse_field, .advice = "Use a git submodule or a remote base."},
    {"suspend", refuse_field, .advice = "Pin ref.commit, or suspend the Kustomizations."},
    {"proxySecretRef", refuse_field, .advice = "Set HTTPS_PROXY for the syncd service."},
    {"serviceAccountName", refuse_field, .advice = "Put credentials in secretRef."},
    {},
};

/* Flux takes the strongest part of a ref, and passes over the others. */
static SourceRef strongest_ref(const SourceRef *ref) {
    if (ref->commit)
        return (SourceRef){.commit = ref->commit, .branch = ref->branch};
    if (ref->name)
        return (SourceRef){.name = ref->name};
    if (ref->semver)
        return (SourceRef){.semver = ref->semver};
    if (ref->tag)
        return (SourceRef){.tag = ref->tag};
    return (SourceRef){.branch = text_or(ref->branch, "master")};
}

/* As in git, the files at the root stay. */
static const char *sparse_patterns(Arena *arena, const Node *folders, const char *ignore) {
    if (node_count(folders) == 0)
        return ignore;
    AUTO_BUFFER Buffer patterns = {};
    buffer_append_text(&patterns, "/*/\n");
    NODE_EACH (folder, folders)
        buffer_format(&patterns, "!/%s\n",
                      folder->text + (text_starts_with(folder->text, "./") * 2));
    return arena_format(arena, "%s%s", patterns.data, text_or(ignore, ""));
}

Error *flux_read_git_repository(Arena *arena, const char *name, const Node *document,
                                FluxSource *out) {
    *out = (FluxSource){.source = {.name = name, .skip_submodules = true, .untrusted = true}};
    TRY(read_spec(arena, flux_source_fields, document, out));
    out->source.ref = strongest_ref(&out->source.ref);
    out->ignore = sparse_patterns(arena, NODE_GET(document, "spec", "sparseCheckout"), out->ignore);
    out->credentials.namespace = flux_identity(document).namespace;
    out->signers.namespace = out->credentials.namespace;
    return error_as(error_locate(source_config_check(&out->source), &document->origin),
                    ERROR_INVALID);
}

static Credential credential_from(const Node *secret, const char *key) {
    return (Credential){.text = text_or(NODE_TEXT(secret, key), nullptr)};
}

static Error *add_signers(Arena *arena, SourceConfig *source, const Node *signers) {
    AUTO_BUFFER Buffer ssh = {};
    AUTO_BUFFER Buffer pgp = {};
    NODE_EACH (key, signers) {
        if (text_ends_with(key->key, ".sshpub"))
            buffer_format(&ssh, "* %s\n", node_text_or_empty(key));
        else
            buffer_format(&pgp, "%s\n", node_text_or_empty(key));
    }
    source->allowed_signers.text = arena_strdup(arena, ssh.data);
    source->keyring.text = arena_strdup(arena, pgp.data);
    if (!source_verifies(source))
        return error_new(ERROR_INVALID, "the Secret of verify.secretRef holds no key");
    return nullptr;
}

Error *flux_source_add_secrets(Arena *arena, SourceConfig *source, const Node *credentials,
                               const Node *signers) {
    source->ca =
        credential_from(credentials, node_find(credentials, "ca.crt") ? "ca.crt" : "caFile");
    source->certificate = credential_from(credentials, "tls.crt");
    source->key = credential_from(credentials, "tls.key");
    source->token = credential_from(credentials, "bearerToken");
    source->ssh_key = credential_from(credentials, "identity");
    source->known_hosts = credential_from(credentials, "known_hosts");
    if (!source->ssh_key.text && !source->token.text) {
        source->username = credential_from(credentials, "username").text;
        source->password = credential_from(credentials, "password");
    }
    return signers ? add_signers(arena, source, signers) : nullptr;
}
