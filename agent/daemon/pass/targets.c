#include "agent/daemon/pass/targets.h"

#include <string.h>

#include "agent/daemon/cluster.h"
#include "agent/plan/marks.h"
#include "transform/base/digest.h"
#include "transform/base/text.h"
#include "transform/tree/json.h"

typedef struct {
    const Target *target;
    const Node *spec;
} Definition;

typedef struct {
    Arena *arena;
    App *app;
    Vector crds;     /* Target */
    Map definitions; /* "group/Kind" to Definition, for the CRDs that had to be read. */
    Map read_groups;
} Resolver;

static const char *group_of(Arena *arena, const char *api_version) {
    const char *slash = strchr(api_version, '/');
    return slash ? arena_copy(arena, api_version, (size_t)(slash - api_version)) : "";
}

static Target *target_new(Arena *arena, const App *app, const Manifest *manifest) {
    const char *slash = strchr(manifest->api_version, '/');

    Bytes body = manifest->body;
    Target *target = ARENA_NEW(arena, Target);
    *target = (Target){
        .manifest = manifest,
        .id = {group_of(arena, manifest->api_version), manifest->kind, manifest->namespace,
               manifest->name},
        .version = slash ? slash + 1 : manifest->api_version,
        .kind = kube_discovery_find(app->cluster->discovery, manifest->api_version, manifest->kind),
        .digest = manifest->has_secrets ? secret_hash(&app->daemon->key, body)
                                        : digest_quick(body.data, body.length),
        .origins_digest = digest_quick(manifest->origins.data, manifest->origins.length),
    };
    target->is_served = target->kind != nullptr;
    return target;
}

static const char *group_of_crd(const Target *crd) {
    const char *dot = strchr(crd->id.name, '.');
    return dot ? dot + 1 : "";
}

/* CRDs are large, so only those of a group that has an unknown kind are parsed. */
static void read_definitions(Resolver *resolver, const char *group) {
    if (map_get(&resolver->read_groups, group))
        return;
    map_put(resolver->arena, &resolver->read_groups, group, group);
    VECTOR_EACH (const Target, crd, &resolver->crds) {
        if (!text_equal(group_of_crd(crd), group))
            continue;
        Node *tree = nullptr;
        Bytes body = crd->manifest->body;
        AUTO_ERROR Error *error = json_parse(resolver->arena, body.data, body.length, &tree);
        Definition *definition = ARENA_NEW(resolver->arena, Definition);
        *definition = (Definition){crd, node_find(tree, "spec")};
        const char *kind = NODE_TEXT(definition->spec, "names", "kind");
        map_put(resolver->arena, &resolver->definitions,
                arena_format(resolver->arena, "%s/%s", group, kind), definition);
    }
}

static void define_by_crd(Resolver *resolver, Target *target) {
    Arena *arena = resolver->arena;
    read_definitions(resolver, target->id.group);
    const Definition *definition = map_get(
        &resolver->definitions, arena_format(arena, "%s/%s", target->id.group, target->id.kind));
    if (!definition)
        return;
    NODE_EACH (version, node_find(definition->spec, "versions")) {
        if (!text_equal(NODE_TEXT(version, "name"), target->version))
            continue;
        KubeKind *kind = ARENA_NEW(arena, KubeKind);
        *kind = (KubeKind){
            .api_version = target->manifest->api_version,
            .group = target->id.group,
            .kind = target->id.kind,
            .plural = NODE_TEXT(definition->spec, "names", "plural"),
            .namespaced = !text_equal(NODE_TEXT(definition->spec, "scope"), "Cluster"),
            .has_status = NODE_GET(version, "subresources", "status") != nullptr,
        };
        target->kind = kind;
        target->crd = definition->target;
    }
}

static void find_crd(Resolver *resolver, Target *target) {
    if (group_is_builtin(target->id.group) || resolver->crds.count == 0)
        return;
    if (!target->kind) {
        define_by_crd(resolver, target);
        return;
    }
    const char *name =
        arena_format(resolver->arena, "%s.%s", target->kind->plural, target->id.group);
    VECTOR_EACH (const Target, crd, &resolver->crds)
        if (text_equal(crd->id.name, name))
            target->crd = crd;
}

static Error *add_key(Arena *arena, Targets *targets, Target *target, const char *namespace) {
    if (target->kind && !target->kind->namespaced)
        target->id.namespace = "";
    else if (target->kind && !*target->id.namespace)
        target->id.namespace = namespace;
    target->key = object_key(arena, &target->id);
    const Target *first = map_get(&targets->by_key, target->key);
    if (first) {
        Origin origin = {.file = target->manifest->file, .line = target->manifest->line};
        return error_at(&origin, "%s is also defined at %s:%u", object_label(arena, &target->id),
                        first->manifest->file, first->manifest->line);
    }
    map_put(arena, &targets->by_key, target->key, target);
    return nullptr;
}

static void mark_scaled(Arena *arena, const Targets *targets, const Target *autoscaler) {
    Node *tree = nullptr;
    Bytes body = autoscaler->manifest->body;
    AUTO_ERROR Error *error = json_parse(arena, body.data, body.length, &tree);
    const Node *reference = NODE_GET(tree, "spec", "scaleTargetRef");
    const char *api_version = NODE_TEXT(reference, "apiVersion");
    /* KEDA's reference may leave out the type. */
    ObjectId id = {
        .group = *api_version ? group_of(arena, api_version) : "apps",
        .kind = *NODE_TEXT(reference, "kind") ? NODE_TEXT(reference, "kind") : "Deployment",
        .namespace = autoscaler->id.namespace,
        .name = NODE_TEXT(reference, "name"),
    };
    Target *scaled = map_get(&targets->by_key, object_key(arena, &id));
    if (scaled)
        scaled->is_autoscaled = true;
}

Error *targets_resolve(Arena *arena, App *app, const Vector *manifests, Targets *out) {
    Resolver resolver = {.arena = arena, .app = app};
    Targets targets = {};
    VECTOR_EACH (const Manifest, manifest, manifests) {
        Target *target = target_new(arena, app, manifest);
        vector_push(arena, &targets.list, target);
        if (object_is_crd(&target->id))
            vector_push(arena, &resolver.crds, target);
    }
    const char *namespace = arena_strdup(arena, kube_client_namespace(app->cluster->client));
    VECTOR_EACH (Target, target, &targets.list) {
        find_crd(&resolver, target);
        TRY(add_key(arena, &targets, target, namespace));
    }
    VECTOR_EACH (const Target, target, &targets.list)
        if (object_is(&target->id, "autoscaling", "HorizontalPodAutoscaler") ||
            object_is(&target->id, "keda.sh", "ScaledObject"))
            mark_scaled(arena, &targets, target);
    *out = targets;
    return nullptr;
}

bool targets_have_unknown_kind(const Targets *targets) {
    VECTOR_EACH (const Target, target, &targets->list)
        if (!target->kind)
            return true;
    return false;
}

Claim *target_claim(const App *app, const Target *target) {
    return map_get(&app->claims, target->key);
}

bool target_is_recorded(const App *app, const Target *target) {
    const Claim *claim = target_claim(app, target);
    if (!claim || claim->record.standing != STANDING_ENFORCED)
        return false;
    /* Without a uid, it has only been observed. */
    bool was_sent = claim->record.uid || app->config->observe;
    return was_sent && claim->record.digest == target->digest;
}

void target_lend_secrets(const App *app, const Target *target) {
    Claim *claim = target_claim(app, target);
    if (!claim || claim->secret_body || !target->manifest->has_secrets ||
        claim->record.digest != target->digest)
        return;
    claim->secret_body = must_strdup(target->manifest->body.data);
    if (claim->lacked_secrets)
        claim_doubt(claim);
}

static const char *kind_remedy(Arena *arena, const App *app, const Target *target) {
    const ObjectId *id = &target->id;
    const KubeDiscovery *discovery = app->cluster->discovery;
    const KubeKind *other = kube_discovery_find_preferred(discovery, id->group, id->kind);
    if (other)
        return arena_format(arena, "It is served as %s.", other->api_version);
    if (kube_discovery_is_partial(discovery, id->group))
        return "The cluster's API for that group is not answering.";
    if (object_is(id, "sinker.influxdata.io", "ResourceSync") ||
        object_is(id, "kustomize.toolkit.fluxcd.io", "Kustomization") ||
        object_is(id, "source.toolkit.fluxcd.io", "GitRepository"))
        return "Set `expand: true` on the app to have syncd run such documents itself.";
    if (text_ends_with(id->group, ".toolkit.fluxcd.io"))
        return "Install the Flux controller and CRD for it (for a HelmRelease: helm-controller "
               "and source-controller).";
    NearMiss miss = {.wanted = id->kind};
    Vector kinds = kube_discovery_kinds(discovery, arena, 0);
    VECTOR_EACH (const KubeKind, kind, &kinds)
        if (text_equal(kind->group, id->group))
            near_miss_offer(&miss, kind->kind);
    if (miss.best)
        return arena_format(arena, "Did you mean %s?", miss.best);
    return "Install its CustomResourceDefinition, or add that to git.";
}

Error *target_kind_error(const App *app, const Target *target) {
    AUTO_ARENA Arena arena = {};
    const Manifest *manifest = target->manifest;
    Error *error =
        error_at(&(Origin){.file = manifest->file, .line = manifest->line},
                 "%s: the cluster does not serve the kind %s in %s",
                 object_label(&arena, &target->id), manifest->kind, manifest->api_version);
    return error_as(error_hint(error, "%s", kind_remedy(&arena, app, target)), ERROR_TRANSIENT);
}
