/* source.h: where a git source is, and how to reach and trust it.
 * Every string is borrowed from the arena that the configuration was read into.
 * {} holds the defaults; nullptr means "not set". */
#pragma once

#include "transform/base/buffer.h"
#include "transform/tree/node.h"

/* A secret or a certificate. A file is read at each use, so a rotation needs no restart. */
typedef struct {
    const char *file; /* An absolute path, */
    const char *text; /* or the content itself, which never touches the disk. */
} Credential;

/* The first that is set counts; with none, the remote's HEAD is followed. */
typedef struct {
    const char *commit; /* 40 hex digits; `branch` may say where to look for it. */
    const char *name;   /* A full name, such as refs/pull/7/head. */
    const char *semver; /* A range of tags. */
    const char *tag;
    const char *branch;
} SourceRef;

typedef struct {
    const char *name;
    const char *url;   /* A local one is an absolute path or file://. It may hold a password. */
    const char *inbox; /* A folder of bundles. */
    SourceRef ref;
    uint64_t interval; /* Microseconds between polls; 0: source_interval()'s default. */
    uint64_t timeout;  /* Microseconds that a transfer may stand still; 0: the default. */

    const char *username;
    Credential password;
    Credential token;
    Credential certificate;
    Credential key;
    Credential ssh_key;
    Credential known_hosts;
    Credential ca;
    const char *proxy;

    Credential allowed_signers; /* For SSH signatures, in ssh-keygen's format. */
    Credential keyring;         /* OpenPGP public keys, binary or armoured. */
    bool allow_rewind;

    bool skip_submodules;     /* submodules: false */
    bool refuse_remote_bases; /* remoteBases: false */
    /* Defined by content from git: it may name no path of the host, and uses none of the host's
     * own keys. */
    bool untrusted;
} SourceConfig;

bool credential_is_set(const Credential *credential);
/* Appends the content. An unset credential appends nothing. */
[[nodiscard]] Error *credential_read(const Credential *credential, Buffer *out);
/* The same as text, without a byte-order mark, carriage returns or final newlines.
 * Gives nullptr if it is unset. */
[[nodiscard]] Error *credential_read_text(Arena *arena, const Credential *credential,
                                          const char **out_text);

uint64_t source_interval(const SourceConfig *source);
uint64_t source_timeout(const SourceConfig *source);
/* A short text that changes with the url, but not with its credentials. The caller frees it. */
char *source_identity(const SourceConfig *source);
bool source_verifies(const SourceConfig *source);
/* Whether the source refuses a commit that does not descend from the last one accepted. */
bool source_is_forward_only(const SourceConfig *source);
/* Refuses, as ERROR_USAGE, a malformed URL, ref or range and fields that contradict each other.
 * The caller adds the file and line. */
[[nodiscard]] Error *source_config_check(const SourceConfig *source);
/* How to reach a URL that the parent's content names: a submodule or a remote base. The parent's
 * credentials go to its own server only, and paths of the host are refused. */
[[nodiscard]] Error *source_config_for_url(Arena *arena, const SourceConfig *parent,
                                           const char *url, SourceConfig *out_source);

/* For a worker's request. The node holds secrets. Two sources are the same if their nodes are. */
Node *source_config_to_node(Arena *arena, const SourceConfig *source);
/* The result borrows the node's strings. */
SourceConfig source_config_from_node(const Node *node);
