/* flux.h: Flux's Kustomization and GitRepository documents, as apps and sources.
 * The results borrow from the documents and the parent; anything new goes into the arena.
 * A field that syncd does not implement is an Error that names it. */
#pragma once

#include "agent/config/app.h"
#include "agent/config/field.h"

/* The namespace and name of a document, or of the source that a Kustomization refers to. */
ObjectReference flux_identity(const Node *document);
ObjectReference flux_source_reference(const Node *kustomization);
/* "<root>/<name>", or outside flux-system "<root>/<namespace>/<name>". `relative` is the name of
 * the root app or of any app below it. */
const char *flux_full_name(Arena *arena, const char *relative, const ObjectReference *identity);

/* The child gets its parent's source, until the caller chooses another. After an Error, `out`
 * still has its name, parent, source and cluster, unless the name itself is at fault. */
[[nodiscard]] Error *flux_read_kustomization(Arena *arena, const AppConfig *parent,
                                             const Node *document, AppConfig *out);

typedef struct {
    SourceConfig source;
    const char *ignore;          /* Patterns, for AppConfig.source_ignore. */
    ObjectReference credentials; /* The Secrets that flux_source_add_secrets() needs. */
    ObjectReference signers;
} FluxSource;

[[nodiscard]] Error *flux_read_git_repository(Arena *arena, const char *name, const Node *document,
                                              FluxSource *out);
/* Each map has a Secret's decoded values, or is nullptr if the source names no such Secret. */
[[nodiscard]] Error *flux_source_add_secrets(Arena *arena, SourceConfig *source,
                                             const Node *credentials, const Node *signers);

/* Describes a FluxSource. */
extern const Field flux_source_fields[];
