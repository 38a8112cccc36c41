/* build.h: renders a kustomization, or a plain folder of manifests, as kustomize 5.8.1 does. */
#pragma once

#include "transform/base/source.h"
#include "transform/tree/node.h"

/* The work that needs a network or a program. Input that needs a missing hook is refused. */
typedef struct {
    void *context;

    /* Edits the top kustomization before it is read. For a plain folder it gets a map that has
     * only `resources`. Known fields have their usual spelling, and scalars are in JSON's form. */
    Error *(*edit_top)(void *context, Arena *arena, Node *kustomization);

    /* Finds a remote base or file. The hook owns the Source, which must outlive the build,
     * and sets its `name`. The path may lead to a file or a folder. */
    Error *(*fetch_remote)(void *context, Arena *arena, const char *url, Source **out_source,
                           const char **out_path);

    /* Appends the manifests of one `helmCharts` entry. `globals` may be nullptr.
     * `folder` is that of the kustomization. */
    Error *(*inflate_chart)(void *context, Arena *arena, const Node *chart, const Node *globals,
                            Source *source, const char *folder, Buffer *out_yaml);

    /* Gets each resource or patch that has a top-level `sops` key, read with YAML_AS_WRITTEN.
     * Decrypts it in place and marks what is secret. Without this hook, encrypted documents pass
     * as they are, and a ksops generator is refused. */
    Error *(*decrypt_document)(void *context, Arena *arena, Node *document);

    /* Gets each file that a generator reads. If it is encrypted, replaces `content` and sets
     * `out_decrypted`; the values made from it are then marked as secret. */
    Error *(*decrypt_file)(void *context, const char *file, Buffer *content, bool *out_decrypted);
} BuildHooks;

typedef struct {
    bool load_anywhere; /* Files may lie outside the folder of the kustomization that names them. */
    bool require_kustomization; /* A plain folder is refused, as kustomize refuses it. */
    bool add_managed_by_label;
    bool keep_order; /* Objects are not sorted by kind, unless `sortOptions` says so. */
    BuildHooks hooks;
} BuildOptions;

typedef struct {
    Vector objects;  /* Node, in output order, in JSON's form, with an origin on every node. */
    Vector warnings; /* Strings that start with "file:line:column: ". */
} BuildResult;

/* Renders the folder at `path`. The arena owns the result, which does not borrow from the Source.
 * A missing `path` is ERROR_NOT_FOUND. No message quotes a secret value. */
[[nodiscard]] Error *kustomize_build(Arena *arena, Source *source, const char *path,
                                     const BuildOptions *options, BuildResult *out_result);
