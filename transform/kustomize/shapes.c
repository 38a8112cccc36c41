/* shapes.c: the keys of a kustomization, and of the files that it names. */
#include "transform/kustomize/shape.h"

static const Shape gvk_shape[] = {
    {"group", SHAPE_STRING, nullptr},
    {"version", SHAPE_STRING, nullptr},
    {"kind", SHAPE_STRING, nullptr},
    {},
};

static const Shape identity_shape[] = {
    {"", SHAPE_EMBEDDED, gvk_shape},
    {"name", SHAPE_STRING, nullptr},
    {"namespace", SHAPE_STRING, nullptr},
    {},
};

const Shape selector_shape[] = {
    {"", SHAPE_EMBEDDED, identity_shape},
    {"labelSelector", SHAPE_STRING, nullptr},
    {"annotationSelector", SHAPE_STRING, nullptr},
    {},
};

const Shape field_spec_shape[] = {
    {"", SHAPE_EMBEDDED, gvk_shape},
    {"path", SHAPE_STRING, nullptr},
    {"create", SHAPE_BOOL, nullptr},
    {},
};

static const Shape name_reference_shape[] = {
    {"", SHAPE_EMBEDDED, gvk_shape},
    {"fieldSpecs", SHAPE_RECORDS, field_spec_shape},
    {},
};

const Shape configuration_shape[] = {
    {"namePrefix", SHAPE_RECORDS, field_spec_shape},
    {"nameSuffix", SHAPE_RECORDS, field_spec_shape},
    {"namespace", SHAPE_RECORDS, field_spec_shape},
    {"commonLabels", SHAPE_RECORDS, field_spec_shape},
    {"labels", SHAPE_RECORDS, field_spec_shape},
    {"templateLabels", SHAPE_RECORDS, field_spec_shape},
    {"commonAnnotations", SHAPE_RECORDS, field_spec_shape},
    {"varReference", SHAPE_RECORDS, field_spec_shape},
    {"images", SHAPE_RECORDS, field_spec_shape},
    {"replicas", SHAPE_RECORDS, field_spec_shape},
    {"nameReference", SHAPE_RECORDS, name_reference_shape},
    {},
};

static const Shape patch_options_shape[] = {
    {"allowNameChange", SHAPE_BOOL, nullptr},
    {"allowKindChange", SHAPE_BOOL, nullptr},
    {},
};

const Shape patch_shape[] = {
    {"path", SHAPE_STRING, nullptr},
    {"patch", SHAPE_STRING, nullptr},
    {"target", SHAPE_RECORD, selector_shape},
    {"options", SHAPE_RECORD, patch_options_shape},
    {},
};

const Shape image_shape[] = {
    {"name", SHAPE_STRING, nullptr},   {"newName", SHAPE_STRING, nullptr},
    {"newTag", SHAPE_STRING, nullptr}, {"tagSuffix", SHAPE_STRING, nullptr},
    {"digest", SHAPE_STRING, nullptr}, {},
};

const Shape replica_shape[] = {
    {"name", SHAPE_STRING, nullptr},
    {"count", SHAPE_INT, nullptr},
    {},
};

static const Shape field_options_shape[] = {
    {"delimiter", SHAPE_STRING, nullptr},
    {"index", SHAPE_INT, nullptr},
    {"encoding", SHAPE_STRING, nullptr},
    {"create", SHAPE_BOOL, nullptr},
    {},
};

static const Shape source_shape[] = {
    {"", SHAPE_EMBEDDED, identity_shape},
    {"fieldPath", SHAPE_STRING, nullptr},
    {"options", SHAPE_RECORD, field_options_shape},
    {},
};

static const Shape target_shape[] = {
    {"select", SHAPE_RECORD, selector_shape},
    {"reject", SHAPE_RECORDS, selector_shape},
    {"fieldPaths", SHAPE_STRINGS, nullptr},
    {"options", SHAPE_RECORD, field_options_shape},
    {},
};

const Shape replacement_shape[] = {
    {"source", SHAPE_RECORD, source_shape},
    {"sourceValue", SHAPE_STRING, nullptr},
    {"targets", SHAPE_RECORDS, target_shape},
    {"path", SHAPE_STRING, nullptr},
    {},
};

static const Shape generator_options_shape[] = {
    {"labels", SHAPE_PAIRS, nullptr},
    {"annotations", SHAPE_PAIRS, nullptr},
    {"disableNameSuffixHash", SHAPE_BOOL, nullptr},
    {"immutable", SHAPE_BOOL, nullptr},
    {},
};

static const Shape generator_shape[] = {
    {"name", SHAPE_STRING, nullptr},
    {"namespace", SHAPE_STRING, nullptr},
    {"behavior", SHAPE_STRING, nullptr},
    {"literals", SHAPE_STRINGS, nullptr},
    {"files", SHAPE_STRINGS, nullptr},
    {"envs", SHAPE_STRINGS, nullptr},
    {"env", SHAPE_STRING, nullptr},
    {"options", SHAPE_RECORD, generator_options_shape},
    {},
};

const Shape secret_generator_shape[] = {
    {"", SHAPE_INLINE, generator_shape},
    {"type", SHAPE_STRING, nullptr},
    {},
};

static const Shape labels_shape[] = {
    {"pairs", SHAPE_PAIRS, nullptr},
    {"includeSelectors", SHAPE_BOOL, nullptr},
    {"includeTemplates", SHAPE_BOOL, nullptr},
    {"fields", SHAPE_RECORDS, field_spec_shape},
    {},
};

static const Shape object_reference_shape[] = {
    {"", SHAPE_EMBEDDED, identity_shape},
    {"apiVersion", SHAPE_STRING, nullptr},
    {},
};

static const Shape field_reference_shape[] = {
    {"fieldPath", SHAPE_STRING, nullptr},
    {},
};

static const Shape variable_shape[] = {
    {"name", SHAPE_STRING, nullptr},
    {"objref", SHAPE_RECORD, object_reference_shape},
    {"fieldref", SHAPE_RECORD, field_reference_shape},
    {},
};

static const Shape legacy_order_shape[] = {
    {"orderFirst", SHAPE_STRINGS, nullptr},
    {"orderLast", SHAPE_STRINGS, nullptr},
    {},
};

static const Shape sort_shape[] = {
    {"order", SHAPE_STRING, nullptr},
    {"legacySortOptions", SHAPE_RECORD, legacy_order_shape},
    {},
};

static const Shape metadata_shape[] = {
    {"name", SHAPE_STRING, nullptr},
    {"namespace", SHAPE_STRING, nullptr},
    {"labels", SHAPE_PAIRS, nullptr},
    {"annotations", SHAPE_PAIRS, nullptr},
    {},
};

const Shape chart_globals_shape[] = {
    {"chartHome", SHAPE_STRING, nullptr},
    {"configHome", SHAPE_STRING, nullptr},
    {},
};

const Shape chart_shape[] = {
    {"name", SHAPE_STRING, nullptr},        {"version", SHAPE_STRING, nullptr},
    {"repo", SHAPE_STRING, nullptr},        {"releaseName", SHAPE_STRING, nullptr},
    {"namespace", SHAPE_STRING, nullptr},   {"additionalValuesFiles", SHAPE_STRINGS, nullptr},
    {"valuesFile", SHAPE_STRING, nullptr},  {"valuesInline", SHAPE_ANY, nullptr},
    {"valuesMerge", SHAPE_STRING, nullptr}, {"includeCRDs", SHAPE_BOOL, nullptr},
    {"skipHooks", SHAPE_BOOL, nullptr},     {"apiVersions", SHAPE_STRINGS, nullptr},
    {"kubeVersion", SHAPE_STRING, nullptr}, {"nameTemplate", SHAPE_STRING, nullptr},
    {"skipTests", SHAPE_BOOL, nullptr},     {"debug", SHAPE_BOOL, nullptr},
    {"devel", SHAPE_BOOL, nullptr},         {},
};

static const Shape old_chart_shape[] = {
    {"chartName", SHAPE_STRING, nullptr},     {"chartVersion", SHAPE_STRING, nullptr},
    {"chartRepoUrl", SHAPE_STRING, nullptr},  {"chartHome", SHAPE_STRING, nullptr},
    {"chartRepoName", SHAPE_STRING, nullptr}, {"helmBin", SHAPE_STRING, nullptr},
    {"helmHome", SHAPE_STRING, nullptr},      {"values", SHAPE_STRING, nullptr},
    {"valuesLocal", SHAPE_ANY, nullptr},      {"valuesMerge", SHAPE_STRING, nullptr},
    {"releaseName", SHAPE_STRING, nullptr},   {"releaseNamespace", SHAPE_STRING, nullptr},
    {"extraArgs", SHAPE_STRINGS, nullptr},    {},
};

const Shape kustomization_shape[] = {
    {"apiVersion", SHAPE_STRING, nullptr},
    {"kind", SHAPE_STRING, nullptr},
    {"resources", SHAPE_STRINGS, nullptr},
    {"metadata", SHAPE_RECORD, metadata_shape},
    {"openapi", SHAPE_PAIRS, nullptr},
    {"namePrefix", SHAPE_STRING, nullptr},
    {"nameSuffix", SHAPE_STRING, nullptr},
    {"namespace", SHAPE_STRING, nullptr},
    {"commonLabels", SHAPE_PAIRS, nullptr},
    {"labels", SHAPE_RECORDS, labels_shape},
    {"commonAnnotations", SHAPE_PAIRS, nullptr},
    {"patchesStrategicMerge", SHAPE_STRINGS, nullptr},
    {"patchesJson6902", SHAPE_RECORDS, patch_shape},
    {"patches", SHAPE_RECORDS, patch_shape},
    {"images", SHAPE_RECORDS, image_shape},
    {"imageTags", SHAPE_RECORDS, image_shape},
    {"replacements", SHAPE_RECORDS, replacement_shape},
    {"replicas", SHAPE_RECORDS, replica_shape},
    {"vars", SHAPE_RECORDS, variable_shape},
    {"sortOptions", SHAPE_RECORD, sort_shape},
    {"components", SHAPE_STRINGS, nullptr},
    {"crds", SHAPE_STRINGS, nullptr},
    {"bases", SHAPE_STRINGS, nullptr},
    {"configMapGenerator", SHAPE_RECORDS, generator_shape},
    {"secretGenerator", SHAPE_RECORDS, secret_generator_shape},
    {"helmGlobals", SHAPE_RECORD, chart_globals_shape},
    {"helmCharts", SHAPE_RECORDS, chart_shape},
    {"helmChartInflationGenerator", SHAPE_RECORDS, old_chart_shape},
    {"generatorOptions", SHAPE_RECORD, generator_options_shape},
    {"configurations", SHAPE_STRINGS, nullptr},
    {"generators", SHAPE_STRINGS, nullptr},
    {"transformers", SHAPE_STRINGS, nullptr},
    {"validators", SHAPE_STRINGS, nullptr},
    {"buildMetadata", SHAPE_STRINGS, nullptr},
    {},
};
