/* resource.h: one object during a render. Its bookkeeping lives here, beside the tree,
 * so that no step has to touch the annotations that another may be holding. */
#pragma once

#include "transform/edit/render.h"

typedef struct ResourceId {
    Gvk gvk;
    const char *name;
    const char *namespace;
    const char *scope; /* The namespace in effect: "default" for none, or RESOURCE_CLUSTER_SCOPE. */
    struct ResourceId *earlier;
    size_t repeats; /* How often an earlier one was remembered again. */
} ResourceId;

#define RESOURCE_CLUSTER_SCOPE "_non_namespaceable_"

/* A name prefix or suffix, outermost first. */
typedef struct Affix {
    const char *text;
    const struct Affix *inner;
} Affix;

typedef struct {
    Node *root;
    ResourceId id; /* The present one, then those that references may still use. */
    const Affix *prefixes;
    const Affix *suffixes;
    const Node *generator; /* The entry that generated it, if any. */
    const char *behavior;  /* That of the entry that first did. */
    bool needs_hash;
    bool allows_rename; /* A patch with that option has been merged into it. */
    bool allows_kind_change;
    bool from_chart;
    bool removed;
    const Node *provenance; /* For `buildMetadata`: where it came from. */
    Vector transformations; /* Likewise, each transformer that saw it. */
    struct ObjectImprint *imprint;
    size_t last_lookup;
    struct {
        bool valid; /* Until the next edit. */
        const void *specs;
        Vector fields;
    } images;
} Resource;

ResourceId resource_id(Render *render, Gvk gvk, const char *namespace, const char *name);
/* What a selector asks for. It consults no schema, since that would load the built-in one. */
ResourceId resource_id_of_pattern(const Node *pattern);
bool resource_id_equal(const ResourceId *left, const ResourceId *right);
bool resource_id_is_cluster_scoped(const ResourceId *id);
/* "Deployment shop/checkout" */
const char *resource_id_describe(Render *render, const ResourceId *id);

Resource *resource_new(Render *render, Node *root);
/* Reads the identity from the tree again. In a set, call resource_set_edited(). */
void resource_read_id(Render *render, Resource *resource);
const ResourceId *resource_first_id(const Resource *resource);
/* Keeps the present identity, so that patches and references that use it still work. */
void resource_remember_id(Render *render, Resource *resource);
/* Like resource_id_describe(), but hides a name that came from a secret. */
const char *resource_describe(Render *render, const Resource *resource);
/* Whether the node came from a secret, or is part of a Secret's data. */
bool resource_field_is_secret(const Resource *resource, const Node *field);
