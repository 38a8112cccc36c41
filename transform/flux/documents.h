/* documents.h: telling the documents of Flux and sinker from ordinary objects. */
#pragma once

#include "transform/tree/node.h"

typedef enum {
    DOCUMENT_ORDINARY,
    DOCUMENT_KUSTOMIZATION,
    DOCUMENT_GIT_REPOSITORY,
    DOCUMENT_RESOURCE_SYNC,
    DOCUMENT_FLUX_COMPONENT, /* A part of Flux's own installation, other than its Namespace. */
} DocumentType;

DocumentType document_type(const Node *object);
/* Whether the object has this label or annotation, with the value "disabled". */
bool flux_switch_is_disabled(const Node *object, const char *key);
