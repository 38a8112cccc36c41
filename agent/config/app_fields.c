#include "agent/config/app_fields.h"

#include <string.h>

#include "transform/base/text.h"
#include "transform/flux/variables.h"
#include "transform/tree/path.h"

#define APP(member) .offset = offsetof(AppConfig, member)
#define REFERENCE(member) .offset = offsetof(ObjectReference, member)

/* Returns nullptr if the path leads out of the source. A leading "/" means the source's root. */
static const char *clean_path(Arena *arena, const char *path) {
    AUTO_BUFFER Buffer clean = {};
    char *rest = arena_strdup(arena, path);
    for (const char *name = strsep(&rest, "/"); name; name = strsep(&rest, "/")) {
        if (text_equal(name, "..")) {
            if (clean.length == 0)
                return nullptr;
            buffer_set_length(&clean, (size_t)(strrchr(clean.data, '/') - clean.data));
        } else if (!TEXT_IS_ONE_OF(name, "", ".")) {
            buffer_format(&clean, "/%s", name);
        }
    }
    return clean.length > 0 ? arena_strdup(arena, clean.data + 1) : ".";
}

static Error *read_app_path(const Reading *reading, const Field *field, const Node *value,
                            void *slot) {
    TRY(check_text(reading, field, value, nullptr));
    const char *path = clean_path(reading->arena, value->text);
    if (!path)
        return error_at(&value->origin, "path %s leads out of the source", value->text);
    *(const char **)slot = path;
    return nullptr;
}

static Error *read_mode(const Reading *reading, const Field *field, const Node *value, void *slot) {
    TRY(check_text(reading, field, value, nullptr));
    *(bool *)slot = text_equal(value->text, "observe");
    return nullptr;
}

Error *read_reference(const Reading *reading, const Field *field, const Node *value, void *slot) {
    ObjectReference *reference = slot;
    reference->origin = value->origin;
    return fields_read(reading, field->fields, value, reference);
}

static Error *read_references(const Reading *reading, const Field *field, const Node *value,
                              void *slot) {
    TRY(field_expect(value, NODE_LIST));
    NODE_EACH (item, value) {
        ObjectReference *reference = ARENA_NEW(reading->arena, ObjectReference);
        bool name_is_enough = text_equal(field->key, "dependsOn");
        if (name_is_enough && node_text(item))
            *reference = (ObjectReference){.name = item->text, .origin = item->origin};
        else
            TRY(read_reference(reading, field, item, reference));
        vector_push(reading->arena, slot, reference);
    }
    return nullptr;
}

Error *check_variables(const Reading *reading, const Field *field, const Node *value,
                       [[maybe_unused]] void *slot) {
    TRY(check_text_map(reading, field, value, nullptr));
    NODE_EACH (variable, value)
        TRY(variable_name_check(variable->key, &variable->origin));
    return nullptr;
}

static Error *read_decryption(const Reading *reading, const Field *field, const Node *value,
                              void *slot) {
    Decryption *decryption = slot;
    decryption->enabled = true;
    return read_map(reading, field, value, decryption);
}

static Error *read_ignored_paths(const Reading *reading, const Field *field, const Node *value,
                                 void *slot) {
    IgnoreRule *rule = slot;
    TRY(check_text_list(reading, field, value, nullptr));
    NODE_EACH (item, value) {
        if (item->length == 0)
            return error_at(&item->origin, "an empty path would ignore the whole object");
        Path path;
        if (item->text[0] != '/')
            TRY(error_locate(path_parse(reading->arena, item->text, 0, &path), &item->origin));
        vector_push(reading->arena, &rule->paths, item->text);
    }
    rule->origin = value->origin;
    return nullptr;
}

static Error *read_selector(const Reading *reading, const Field *field, const Node *value,
                            void *slot) {
    *(const Node **)slot = value;
    return read_map(reading, field, value, slot);
}

const Field local_reference_fields[] = {
    {"name", read_text, REFERENCE(name), .required = true},
    {},
};

static const Field dependency_fields[] = {
    {"namespace", read_text, REFERENCE(namespace)},
    {"readyExpr", refuse_field, .advice = "A dependency is ready once it is Synced."},
    {.fields = local_reference_fields},
};

static const Field health_check_fields[] = {
    {"apiVersion", read_text, REFERENCE(api_version)},
    {"kind", read_text, REFERENCE(kind), .required = true},
    {"namespace", read_text, REFERENCE(namespace)},
    {.fields = local_reference_fields},
};

static const Field selector_fields[] = {
    {"group", .read = check_text},
    {"version", .read = check_text},
    {"kind", .read = check_text},
    {"name", .read = check_text},
    {"namespace", .read = check_text},
    {"labelSelector", .read = check_text},
    {"annotationSelector", .read = check_text},
    {},
};

static const Field patch_fields[] = {
    {"patch", check_text, .required = true},
    {"target", read_map, .fields = selector_fields},
    {},
};

static const Field image_fields[] = {
    {"name", check_text, .required = true},
    {"newName", .read = check_text},
    {"newTag", .read = check_text},
    {"digest", .read = check_text},
    {},
};

static const Field common_metadata_fields[] = {
    {"labels", .read = check_text_map},
    {"annotations", .read = check_text_map},
    {},
};

static const Field variable_source_fields[] = {
    {"kind", read_text, REFERENCE(kind), .required = true,
     .choices = CHOICES("ConfigMap", "Secret")},
    {"optional", read_bool, REFERENCE(optional)},
    {"namespace", read_text, REFERENCE(namespace)},
    {.fields = local_reference_fields},
};

static const Field post_build_fields[] = {
    {"substitute", .read = check_variables},
    {"substituteFrom", read_references, APP(substitute_from), .fields = variable_source_fields},
    {"substituteStrategy", check_text, .choices = CHOICES("WithVariables", "Always")},
    {},
};

static const Field decryption_fields[] = {
    {"provider", check_text, .choices = CHOICES("sops")},
    {"serviceAccountName", refuse_field, .advice = "Only age keys are used, never a cloud KMS."},
    {},
};

static const Field flux_decryption_fields[] = {
    {"secretRef", read_reference, offsetof(Decryption, secret), .fields = local_reference_fields},
    {.fields = decryption_fields},
};

static const Field placed_reference_fields[] = {
    {"namespace", read_text, REFERENCE(namespace)},
    {.fields = local_reference_fields},
};

static const Field configured_decryption_fields[] = {
    {"secretRef", read_reference, offsetof(Decryption, secret), .fields = placed_reference_fields},
    {"keyFile", read_credential_path, .offset = offsetof(Decryption, age_key.file)},
    {.fields = decryption_fields},
};

static const Field ignore_fields[] = {
    {"paths", read_ignored_paths, .required = true},
    {"target", read_selector, offsetof(IgnoreRule, target), .fields = selector_fields},
    {},
};

static const Field shared_fields[] = {
    {"path", read_app_path, APP(path)},
    {"prune", read_bool, APP(prune)},
    {"suspend", read_bool, APP(suspend)},
    {"force", read_bool, APP(force)},
    {"wait", read_bool, APP(wait)},
    {"timeout", read_duration, APP(timeout)},
    {"interval", read_duration, APP(interval)},
    {"retryInterval", read_duration, APP(retry_interval)},
    {"healthChecks", read_references, APP(health_checks), .fields = health_check_fields},
    {"dependsOn", read_references, APP(depends_on), .fields = dependency_fields},
    {"serviceAccountName", read_text, APP(service_account)},
    {"ignore", read_list, APP(ignore), .fields = ignore_fields, .item_size = sizeof(IgnoreRule)},
    {"targetNamespace", .read = check_text},
    {"namePrefix", .read = check_text},
    {"nameSuffix", .read = check_text},
    {"patches", read_list, .fields = patch_fields},
    {"images", read_list, .fields = image_fields},
    {"components", .read = check_text_list},
    {"ignoreMissingComponents", .read = check_bool},
    {"buildMetadata", check_text_list,
     .choices = CHOICES("originAnnotations", "transformerAnnotations")},
    {"commonMetadata", read_map, .fields = common_metadata_fields},
    {"postBuild", read_map, .fields = post_build_fields},
    {"healthCheckExprs", refuse_field,
     .advice = "Remove it: a resource with a Ready condition needs no expression."},
    {},
};

const Field configured_app_fields[] = {
    {"source", read_text, APP(source)},
    {"cluster", read_text, APP(cluster)},
    {"namespace", read_text, APP(namespace)},
    {"mode", read_mode, APP(observe), .choices = CHOICES("apply", "observe")},
    {"expand", read_bool, APP(expand)},
    {"rollback", read_bool, APP(rollback)},
    {"exclusive", read_bool, APP(exclusive)},
    {"helm", read_bool, APP(helm)},
    {"remoteBases", read_bool, APP(remote_bases)},
    {"decryption", read_decryption, APP(decryption), .fields = configured_decryption_fields},
    {.fields = shared_fields},
};

static const Field source_reference_fields[] = {
    {"apiVersion", .read = check_text},
    {"kind", check_text, .required = true, .choices = CHOICES("GitRepository")},
    {"name", check_text, .required = true},
    {"namespace", .read = check_text},
    {},
};

static const Field secret_key_fields[] = {
    {"key", read_text, REFERENCE(key)},
    {.fields = local_reference_fields},
};

static const Field kubeconfig_fields[] = {
    {"secretRef", read_reference, .required = true, .fields = secret_key_fields},
    {"configMapRef", refuse_field, .advice = "Put a kubeconfig in a Secret, and use secretRef."},
    {},
};

const Field flux_app_fields[] = {
    {"sourceRef", read_map, .required = true, .fields = source_reference_fields},
    {"decryption", read_decryption, APP(decryption), .fields = flux_decryption_fields},
    {"kubeConfig", read_map, APP(kubeconfig), .fields = kubeconfig_fields},
    {"deletionPolicy", check_text,
     .choices = CHOICES("MirrorPrune", "Delete", "WaitForTermination", "Orphan")},
    {.fields = shared_fields},
};
