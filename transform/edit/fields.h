/* fields.h: field specs, which say where a transformer writes, and the one walker over them. */
#pragma once

#include "transform/edit/resource_set.h"

/* A kustomization, for telling an overlay's field spec from that of its base. */
typedef struct Rank {
    const struct Rank *overlay;
} Rank;

typedef struct {
    Gvk gvk;
    const char *path; /* "spec/containers[]/image". Lists on the way are entered. */
    bool create;
    Gvk referent;     /* For a name reference: the kind that the field names. */
    const Rank *rank; /* nullptr if built in. */
    Origin origin;
} FieldSpec;

typedef struct FieldEdit FieldEdit;
struct FieldEdit {
    /* Gets each field that is found, which may be null. */
    Error *(*edit)(const FieldEdit *edit, Node *field);
    /* What a spec with `create` makes: a NODE_MAP, an empty NODE_STRING, or for NODE_NULL nothing.
     */
    NodeKind creates;
    const Node *cause; /* What asked for the edit. Its origin goes on the nodes made. */
    Render *render;
    void *context;
};

/* Edits the fields at the spec's path, whatever the resource's kind. */
[[nodiscard]] Error *fields_walk(const Resource *resource, const FieldSpec *spec,
                                 const FieldEdit *edit);
/* Edits the fields of those of `specs` that fit the resource's kind. */
[[nodiscard]] Error *fields_edit(const Resource *resource, const Vector *specs,
                                 const FieldEdit *edit);
