#include "agent/config/sinker.h"

#include <inttypes.h>
#include <string.h>

#include "agent/config/field.h"
#include "transform/base/digest.h"
#include "transform/base/text.h"
#include "transform/edit/mapping.h"

#define SINKER_GROUP "sinker.influxdata.io"
#define REFERENCE(member) .offset = offsetof(ObjectReference, member)
#define END(member) .offset = offsetof(SyncEnd, member)
#define SYNC(member) .offset = offsetof(ResourceSync, member)

enum {
    APP_NAME_LIMIT = 122, /* A field manager has 128 characters, and starts with "syncd/". */
    HASH_SUFFIX_LENGTH = 17,
};

static const Field resource_fields[] = {
    {"apiVersion", read_text, REFERENCE(api_version), .required = true},
    {"kind", read_text, REFERENCE(kind), .required = true},
    {"name", read_text, REFERENCE(name), .required = true},
    {"namespace", refuse_field, .advice = "Put the namespace in `cluster`, beside resourceRef."},
    {},
};

static const Field secret_fields[] = {
    {"name", read_text, REFERENCE(name), .required = true},
    {"key", read_text, REFERENCE(key), .required = true},
    {"namespace", read_text, REFERENCE(namespace)},
    {},
};

static const Field kubeconfig_fields[] = {
    {"secretRef", read_map, .required = true, .fields = secret_fields},
    {},
};

static const Field cluster_fields[] = {
    {"name", read_text, END(cluster)},
    {"namespace", read_text, END(object.namespace)},
    {"kubeConfig", read_map, END(kubeconfig), .fields = kubeconfig_fields},
    {},
};

static const Field end_fields[] = {
    {"resourceRef", read_map, END(object), .required = true, .fields = resource_fields},
    {"cluster", read_map, .fields = cluster_fields},
    {},
};

static const Field mapping_fields[] = {
    {"fromFieldPath", .read = check_text},
    {"toFieldPath", .read = check_text},
    {},
};

static const Field spec_fields[] = {
    {"source", read_map, SYNC(source), .required = true, .fields = end_fields},
    {"target", read_map, SYNC(target), .required = true, .fields = end_fields},
    {"mappings", read_list, .fields = mapping_fields},
    {},
};

static const char *namespace_of(const Node *document) {
    const char *namespace = NODE_TEXT(document, "metadata", "namespace");
    return *namespace ? namespace : "default";
}

const char *sinker_app_name(Arena *arena, const char *relative, const Node *document) {
    const char *name =
        arena_format(arena, "%.*s/sync/%s/%s", (int)strcspn(relative, "/"), relative,
                     namespace_of(document), NODE_TEXT(document, "metadata", "name"));
    if (strlen(name) <= APP_NAME_LIMIT)
        return name;
    return arena_format(arena, "%.*s-%016" PRIx64, APP_NAME_LIMIT - HASH_SUFFIX_LENGTH, name,
                        digest_quick(name, strlen(name)));
}

static Origin place_of(const Node *node) {
    return (Origin){node->origin.file, "mapping", .line = node->origin.line,
                    .column = node->origin.column};
}

static void copy_strings(Arena *arena, SyncEnd *end) {
    ObjectReference *object = &end->object;
    ObjectReference *secret = &end->kubeconfig;
    const char **strings[] = {&end->cluster,      &object->api_version, &object->kind,
                              &object->namespace, &object->name,        &object->origin.file,
                              &secret->namespace, &secret->name,        &secret->key};
    for (size_t i = 0; i < ARRAY_LENGTH(strings); i++)
        *strings[i] = arena_strdup(arena, *strings[i]);
}

static Error *complete_end(Arena *arena, const AppConfig *parent, const char *namespace,
                           const Node *node, SyncEnd *end) {
    const Node *cluster = node_find(node, "cluster");
    end->object.origin = place_of(node);
    if (end->cluster && end->kubeconfig.name)
        return error_at(&cluster->origin, "cluster takes a name or a kubeConfig, not both");
    /* A named cluster comes with the agent's own credentials. */
    if (end->cluster && (parent->service_account || parent->kubeconfig.name))
        return error_hint(error_at(&cluster->origin,
                                   "%s has credentials of its own, so it cannot name a cluster",
                                   parent->name),
                          "Use kubeConfig.secretRef.");
    if (end->kubeconfig.name && !end->kubeconfig.namespace)
        end->kubeconfig.namespace = namespace;
    if (!end->cluster && !end->kubeconfig.name && !end->object.namespace)
        end->object.namespace = namespace;
    copy_strings(arena, end);
    return nullptr;
}

static Error *add_mapping(Arena *arena, const char *from, const char *to, const Node *where,
                          Vector *mappings) {
    Origin origin = place_of(where);
    origin.file = arena_strdup(arena, origin.file);
    Mapping *mapping = ARENA_NEW(arena, Mapping);
    TRY(mapping_parse(arena, arena_strdup(arena, from), arena_strdup(arena, to), &origin, mapping));
    vector_push(arena, mappings, mapping);
    return nullptr;
}

static Error *read_mappings(Arena *arena, const Node *spec, Vector *mappings) {
    const Node *items = node_find(spec, "mappings");
    if (node_count(items) == 0)
        return add_mapping(arena, nullptr, nullptr, node_find(spec, "source"), mappings);
    NODE_EACH (item, items) {
        const char *from = node_text(node_find(item, "fromFieldPath"));
        const char *to = node_text(node_find(item, "toFieldPath"));
        if (!from && !to)
            return error_at(&item->origin, "a mapping needs fromFieldPath, toFieldPath or both");
        if (text_equal(to, ""))
            return error_hint(error_at(&item->origin, "toFieldPath is empty"),
                              "Leave it out to make the selected object the whole target.");
        TRY(add_mapping(arena, from, to, item, mappings));
    }
    return nullptr;
}

static bool is_switched_on(const Node *document, const char *annotation) {
    return text_equal(NODE_TEXT(document, "metadata", "annotations", annotation), "true");
}

Error *sinker_read(Arena *arena, const AppConfig *parent, const Node *document, ResourceSync *out) {
    *out = (ResourceSync){
        .namespace = arena_strdup(arena, namespace_of(document)),
        .keep_target = is_switched_on(document, SINKER_GROUP "/disable-target-deletion"),
        .force_removal = is_switched_on(document, SINKER_GROUP "/force-delete"),
        .origin = place_of(document),
    };
    out->origin.file = arena_strdup(arena, out->origin.file);
    if (!text_equal(NODE_TEXT(document, "apiVersion"), SINKER_GROUP "/v1alpha1"))
        return error_at(&document->origin, "syncd runs only " SINKER_GROUP "/v1alpha1");
    const Node *spec = node_find(document, "spec");
    if (!spec)
        return error_at(&document->origin, "this ResourceSync has no spec");
    /* Its names and paths end up in status and in the ledger. */
    if (node_holds_secret(spec))
        return error_at(&spec->origin, "the spec of a ResourceSync cannot come from a secret");
    if (parent->service_account && !text_equal(parent->namespace, out->namespace))
        return error_at(&document->origin,
                        "this ResourceSync must be in the namespace of the service account that "
                        "%s runs as",
                        parent->name);
    TRY(fields_read(&(Reading){.arena = arena}, spec_fields, spec, out));
    TRY(complete_end(arena, parent, out->namespace, node_find(spec, "source"), &out->source));
    TRY(complete_end(arena, parent, out->namespace, node_find(spec, "target"), &out->target));
    return read_mappings(arena, spec, &out->mappings);
}
