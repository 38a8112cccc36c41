#include "agent/kube/query.h"

#include <stdlib.h>
#include <string.h>

#include "agent/kube/request.h"

KubeQuery query_copy(const KubeQuery *query) {
    KubeQuery copy = *query;
    copy.namespace = must_strdup(query->namespace);
    copy.label_selector = must_strdup(query->label_selector);
    copy.name = must_strdup(query->name);
    copy.impersonate = must_strdup(query->impersonate);
    return copy;
}

void query_clear(KubeQuery *query) {
    free((void *)query->namespace);
    free((void *)query->label_selector);
    free((void *)query->name);
    free((void *)query->impersonate);
}

static void append_name_selector(Buffer *path, const char *name) {
    AUTO_BUFFER Buffer selector = {};
    buffer_append_text(&selector, "metadata.name=");
    for (; *name; name++) {
        if (strchr("\\,=", *name))
            buffer_append_char(&selector, '\\');
        buffer_append_char(&selector, *name);
    }
    buffer_append_text(path, "fieldSelector=");
    http_append_escaped(path, selector.data);
    buffer_append_char(path, '&');
}

void query_append_path(Buffer *path, const KubeQuery *query) {
    AUTO_ARENA Arena arena = {};
    buffer_format(path, "%s?", kube_collection_path(&arena, query->kind, query->namespace));
    if (query->label_selector) {
        buffer_append_text(path, "labelSelector=");
        http_append_escaped(path, query->label_selector);
        buffer_append_char(path, '&');
    }
    if (query->name)
        append_name_selector(path, query->name);
}
