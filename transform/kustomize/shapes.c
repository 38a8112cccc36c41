/* shapes.c: the keys of a kustomization, and of the files that it names. */
#include "transform/kustomize/shape.h"

static const Shape gvk_shape[] = {
    {"group", SHAPE_STRING, NULL},
    {"version", SHAPE_STRING, NULL},
    {"kind", SHAPE_STRING, NULL},
    {0},
};

static const Shape identity_shape[] = {
    {"", SHAPE_EMBEDDED, gvk_shape},
    {"name", SHAPE_STRING, NULL},
    {"namespace", SHAPE_STRING, NULL},
    {0},
};

const Shape selector_shape[] = {
    {"", SHAPE_EMBEDDED, identity_shape},
    {"labelSelector", SHAPE_STRING, NULL},
    {"annotationSelector", SHAPE_STRING, NULL},
    {0},
};

const Shape field_spec_shape[] = {
    {"", SHAPE_EMBEDDED, gvk_shape},
    {"path", SHAPE_STRING, NULL},
    {"create", SHAPE_BOOL, NULL},
    {0},
};

static const Shape name_reference_shape[] = {
    {"", SHAPE_EMBEDDED, gvk_shape},
    {"fieldSpecs", SHAPE_RECORDS, field_spec_shape},
    {0},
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
    {0},
};

static const Shape patch_options_shape[] = {
    {"allowNameChange", SHAPE_BOOL, NULL},
    {"allowKindChange", SHAPE_BOOL, NULL},
    {0},
};

const Shape patch_shape[] = {
    {"path", SHAPE_STRING, NULL},
    {"patch", SHAPE_STRING, NULL},
    {"target", SHAPE_RECORD, selector_shape},
    {"options", SHAPE_RECORD, patch_options_shape},
    {0},
};

const Shape image_shape[] = {
    {"name", SHAPE_STRING, NULL},   {"newName", SHAPE_STRING, NULL},
    {"newTag", SHAPE_STRING, NULL}, {"tagSuffix", SHAPE_STRING, NULL},
    {"digest", SHAPE_STRING, NULL}, {0},
};

const Shape replica_shape[] = {
    {"name", SHAPE_STRING, NULL},
    {"count", SHAPE_INT, NULL},
    {0},
};

static const Shape field_options_shape[] = {
    {"delimiter", SHAPE_STRING, NULL},
    {"index", SHAPE_INT, NULL},
    {"encoding", SHAPE_STRING, NULL},
    {"create", SHAPE_BOOL, NULL},
    {0},
};

static const Shape source_shape[] = {
    {"", SHAPE_EMBEDDED, identity_shape},
    {"fieldPath", SHAPE_STRING, NULL},
    {"options", SHAPE_RECORD, field_options_shape},
    {0},
};

static const Shape target_shape[] = {
    {"select", SHAPE_RECORD, selector_shape},
    {"reject", SHAPE_RECORDS, selector_shape},
    {"fieldPaths", SHAPE_STRINGS, NULL},
    {"options", SHAPE_RECORD, field_options_shape},
    {0},
};

const Shape replacement_shape[] = {
    {"source", SHAPE_RECORD, source_shape},
    {"sourceValue", SHAPE_STRING, NULL},
    {"targets", SHAPE_RECORDS, target_shape},
    {"path", SHAPE_STRING, NULL},
    {0},
};

static const Shape generator_options_shape[] = {
    {"labels", SHAPE_PAIRS, NULL},
    {"annotations", SHAPE_PAIRS, NULL},
    {"disableNameSuffixHash", SHAPE_BOOL, NULL},
    {"immutable", SHAPE_BOOL, NULL},
    {0},
};

static const Shape generator_shape[] = {
    {"name", SHAPE_STRING, NULL},
    {"namespace", SHAPE_STRING, NULL},
    {"behavior", SHAPE_STRING, NULL},
    {"literals", SHAPE_STRINGS, NULL},
    {"files", SHAPE_STRINGS, NULL},
    {"envs", SHAPE_STRINGS, NULL},
    {"env", SHAPE_STRING, NULL},
    {"options", SHAPE_RECORD, generator_options_shape},
    {0},
};

const Shape secret_generator_shape[] = {
    {"", SHAPE_INLINE, generator_shape},
    {"type", SHAPE_STRING, NULL},
    {0},
};

static const Shape labels_shape[] = {
    {"pairs", SHAPE_PAIRS, NULL},
    {"includeSelectors", SHAPE_BOOL, NULL},
    {"includeTemplates", SHAPE_BOOL, NULL},
    {"fields", SHAPE_RECORDS, field_spec_shape},
    {0},
};

static const Shape object_reference_shape[] = {
    {"", SHAPE_EMBEDDED, identity_shape},
    {"apiVersion", SHAPE_STRING, NULL},
    {0},
};

static const Shape field_reference_shape[] = {
    {"fieldPath", SHAPE_STRING, NULL},
    {0},
};

static const Shape variable_shape[] = {
    {"name", SHAPE_STRING, NULL},
    {"objref", SHAPE_RECORD, object_reference_shape},
    {"fieldref", SHAPE_RECORD, field_reference_shape},
    {0},
};

static const Shape legacy_order_shape[] = {
    {"orderFirst", SHAPE_STRINGS, NULL},
    {"orderLast", SHAPE_STRINGS, NULL},
    {0},
};

static const Shape sort_shape[] = {
    {"order", SHAPE_STRING, NULL},
    {"legacySortOptions", SHAPE_RECORD, legacy_order_shape},
    {0},
};

static const Shape metadata_shape[] = {
    {"name", SHAPE_STRING, NULL},
    {"namespace", SHAPE_STRING, NULL},
    {"labels", SHAPE_PAIRS, NULL},
    {"annotations", SHAPE_PAIRS, NULL},
    {0},
};

const Shape chart_globals_shape[] = {
    {"chartHome", SHAPE_STRING, NULL},
    {"configHome", SHAPE_STRING, NULL},
    {0},
};

const Shape chart_shape[] = {
    {"name", SHAPE_STRING, NULL},        {"version", SHAPE_STRING, NULL},
    {"repo", SHAPE_STRING, NULL},        {"releaseName", SHAPE_STRING, NULL},
    {"namespace", SHAPE_STRING, NULL},   {"additionalValuesFiles", SHAPE_STRINGS, NULL},
    {"valuesFile", SHAPE_STRING, NULL},  {"valuesInline", SHAPE_ANY, NULL},
    {"valuesMerge", SHAPE_STRING, NULL}, {"includeCRDs", SHAPE_BOOL, NULL},
    {"skipHooks", SHAPE_BOOL, NULL},     {"apiVersions", SHAPE_STRINGS, NULL},
    {"kubeVersion", SHAPE_STRING, NULL}, {"nameTemplate", SHAPE_STRING, NULL},
    {"skipTests", SHAPE_BOOL, NULL},     {"debug", SHAPE_BOOL, NULL},
    {"devel", SHAPE_BOOL, NULL},         {0},
};

static const Shape old_chart_shape[] = {
    {"chartName", SHAPE_STRING, NULL},     {"chartVersion", SHAPE_STRING, NULL},
    {"chartRepoUrl", SHAPE_STRING, NULL},  {"chartHome", SHAPE_STRING, NULL},
    {"chartRepoName", SHAPE_STRING, NULL}, {"helmBin", SHAPE_STRING, NULL},
    {"helmHome", SHAPE_STRING, NULL},      {"values", SHAPE_STRING, NULL},
    {"valuesLocal", SHAPE_ANY, NULL},      {"valuesMerge", SHAPE_STRING, NULL},
    {"releaseName", SHAPE_STRING, NULL},   {"releaseNamespace", SHAPE_STRING, NULL},
    {"extraArgs", SHAPE_STRINGS, NULL},    {0},
};

const Shape kustomization_shape[] = {
    {"apiVersion", SHAPE_STRING, NULL},
    {"kind", SHAPE_STRING, NULL},
    {"resources", SHAPE_STRINGS, NULL},
    {"metadata", SHAPE_RECORD, metadata_shape},
    {"openapi", SHAPE_PAIRS, NULL},
    {"namePrefix", SHAPE_STRING, NULL},
    {"nameSuffix", SHAPE_STRING, NULL},
    {"namespace", SHAPE_STRING, NULL},
    {"commonLabels", SHAPE_PAIRS, NULL},
    {"labels", SHAPE_RECORDS, labels_shape},
    {"commonAnnotations", SHAPE_PAIRS, NULL},
    {"patchesStrategicMerge", SHAPE_STRINGS, NULL},
    {"patchesJson6902", SHAPE_RECORDS, patch_shape},
    {"patches", SHAPE_RECORDS, patch_shape},
    {"images", SHAPE_RECORDS, image_shape},
    {"imageTags", SHAPE_RECORDS, image_shape},
    {"replacements", SHAPE_RECORDS, replacement_shape},
    {"replicas", SHAPE_RECORDS, replica_shape},
    {"vars", SHAPE_RECORDS, variable_shape},
    {"sortOptions", SHAPE_RECORD, sort_shape},
    {"components", SHAPE_STRINGS, NULL},
    {"crds", SHAPE_STRINGS, NULL},
    {"bases", SHAPE_STRINGS, NULL},
    {"configMapGenerator", SHAPE_RECORDS, generator_shape},
    {"secretGenerator", SHAPE_RECORDS, secret_generator_shape},
    {"helmGlobals", SHAPE_RECORD, chart_globals_shape},
    {"helmCharts", SHAPE_RECORDS, chart_shape},
    {"helmChartInflationGenerator", SHAPE_RECORDS, old_chart_shape},
    {"generatorOptions", SHAPE_RECORD, generator_options_shape},
    {"configurations", SHAPE_STRINGS, NULL},
    {"generators", SHAPE_STRINGS, NULL},
    {"transformers", SHAPE_STRINGS, NULL},
    {"validators", SHAPE_STRINGS, NULL},
    {"buildMetadata", SHAPE_STRINGS, NULL},
    {0},
};
