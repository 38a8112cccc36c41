#include "agent/daemon/expand/annex.h"

#include <stdlib.h>

#include "agent/daemon/app.h"
#include "agent/daemon/cluster.h"
#include "transform/base/text.h"

/* A source with its own copy of its configuration, which outlives any one family. */
typedef struct {
    Arena arena;
    GitSource *source;
} OwnSource;

static Error *read_secret(Lookout *lookout, const ObjectReference *reference,
                          const Node **out_values) {
    *out_values = nullptr;
    return reference->name ? lookout_get(lookout, "Secret", reference, nullptr, out_values)
                           : nullptr;
}

static OwnSource *find_source(const Annex *annex, const char *name) {
    VECTOR_EACH (OwnSource, own, &annex->sources)
        if (text_equal(source_config(own->source)->name, name))
            return own;
    return nullptr;
}

static GitSource *put_source(Annex *annex, const SourceConfig *borrowed) {
    OwnSource *own = find_source(annex, borrowed->name);
    if (own && source_config_equal(source_config(own->source), borrowed))
        return own->source;
    Arena arena = {};
    SourceConfig *config = ARENA_NEW(&arena, SourceConfig);
    *config = source_config_from_node(source_config_to_node(&arena, borrowed));
    if (own) {
        source_reconfigure(own->source, config);
        arena_free(&own->arena);
    } else {
        own = NEW(OwnSource);
        own->source = source_new(&annex->daemon->source_host, config);
        vector_push(nullptr, &annex->sources, own);
        vector_push(nullptr, &annex->daemon->sources, own->source);
        source_fetch_now(own->source);
    }
    own->arena = arena;
    return own->source;
}

Error *annex_source(Annex *annex, Lookout *lookout, const FluxSource *flux,
                    GitSource **out_source) {
    const Node *credentials = nullptr;
    const Node *signers = nullptr;
    *out_source = nullptr;
    TRY(read_secret(lookout, &flux->credentials, &credentials));
    TRY(read_secret(lookout, &flux->signers, &signers));
    if ((flux->credentials.name && !credentials) || (flux->signers.name && !signers))
        return nullptr;
    AUTO_ARENA Arena arena = {};
    SourceConfig config = flux->source;
    TRY(flux_source_add_secrets(&arena, &config, credentials, signers));
    *out_source = put_source(annex, &config);
    return nullptr;
}

Error *annex_cluster(Annex *annex, Lookout *lookout, const AppConfig *app, Cluster **out_cluster) {
    const ObjectReference *secret = &app->kubeconfig;
    const Node *values = nullptr;
    *out_cluster = nullptr;
    TRY(read_secret(lookout, secret, &values));
    if (!values)
        return nullptr;
    const char *key = secret->key ? secret->key : "value";
    const Node *text = node_find(values, key);
    if (!text && !secret->key)
        text = node_find(values, "value.yaml");
    AUTO_FREE char *label = must_format("Secret %s/%s", secret->namespace, secret->name);
    if (!text)
        return error_at(&secret->origin, "%s has no key %s", label, key);
    AUTO_FREE char *name =
        must_format("%s/%s/%s/%s", app->cluster, secret->namespace, secret->name, key);
    *out_cluster =
        cluster_put(annex->daemon, name, &(KubeconfigSource){.text = text->text, .label = label});
    return nullptr;
}

static void drop_source(Annex *annex, OwnSource *own) {
    vector_remove(&annex->sources, own);
    vector_remove(&annex->daemon->sources, own->source);
    git_source_free(own->source);
    arena_free(&own->arena);
    free(own);
}

void annex_drop_unused(Annex *annex) {
    for (size_t i = annex->sources.count; i-- > 0;) {
        OwnSource *own = annex->sources.items[i];
        bool used = false;
        VECTOR_EACH (const App, app, &annex->daemon->apps)
            used |= app->source == own->source;
        if (!used)
            drop_source(annex, own);
    }
}

void annex_clear(Annex *annex) {
    while (annex->sources.count > 0)
        drop_source(annex, annex->sources.items[0]);
    vector_clear(&annex->sources);
}
