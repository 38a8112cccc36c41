/* patch.h: applies one patch to one resource, in place. The patch is left as it is,
 * and its nodes' origins go on the fields that it writes. */
#pragma once

#include "transform/edit/resource_set.h"

enum {
    PATCH_MAY_RENAME = 1 << 0,
    PATCH_MAY_CHANGE_KIND = 1 << 1,
    /* Its labels and annotations count as text, as they do in most forms of patch. */
    PATCH_STRING_METADATA = 1 << 2,
    /* With that, a null among them still removes the key. */
    PATCH_NULL_REMOVES = 1 << 3,
};

/* A strategic merge patch, read with YAML_AS_WRITTEN. It may remove the resource. */
[[nodiscard]] Error *patch_merge(ResourceSet *set, Resource *resource, const Node *patch,
                                 unsigned flags);
/* A list of RFC 6902 operations, in JSON's form. */
[[nodiscard]] Error *patch_json(ResourceSet *set, Resource *resource, const Node *operations);
