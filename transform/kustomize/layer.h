/* layer.h: one kustomization at work, and the build that it is part of.
 * The render's arena owns everything here. */
#pragma once

#include "transform/kustomize/build.h"
#include "transform/kustomize/field_config.h"

enum {
    LAYER_DEPTH_LIMIT = 100,
    OBJECT_LIMIT = 100 * 1000,
    LAYER_COUNT_LIMIT = 400 * 1000,
};

typedef struct {
    Render render;
    const BuildOptions *options;
    FieldConfig defaults;

    size_t object_count; /* Of all that were loaded or generated. */
    size_t layer_count;
    bool census_taken;
    bool census_failed;     /* Its error did not come from the layer at work. */
    size_t chain_length;    /* How many "included from" lines an error has gathered. */
    bool tracks_provenance; /* The top kustomization has `buildMetadata`. */
} Build;

/* A file or folder, with the Source that holds it. */
typedef struct {
    Source *source;
    const SourceEntry *entry;
} Location;

/* What a kustomization has gathered. A component works on that of its parent. */
typedef struct {
    ResourceSet set;
    FieldConfig fields;
    Vector variables;
} Harvest;

typedef struct Layer {
    Build *build;
    Render *render;
    Arena *arena;
    const struct Layer *parent;
    const Node *entry; /* The parent's line that names it. */
    int depth;
    const Rank *rank;
    Location folder;
    const Node *kustomization; /* Checked, and in JSON's form. */
    const char *file_name;     /* nullptr for a plain folder. */
    Harvest *harvest;
} Layer;

/* layer.c */

/* Gathers and transforms, into the layer's harvest. */
[[nodiscard]] Error *layer_run(Layer *layer);
/* Adds the objects of the file or kustomization that `entry` names. */
[[nodiscard]] Error *layer_gather(const Layer *layer, const Node *entry, Harvest *harvest);
/* Makes a resource, within the limit on their number. */
[[nodiscard]] Error *layer_new_resource(const Layer *layer, Node *root, Resource **out_resource);

/* kustomization.c */

/* Finds the folder's kustomization file, or gives nullptr. */
[[nodiscard]] Error *kustomization_find(Location folder, const SourceEntry **out_file,
                                        const char **out_name);
/* Sets the layer's `kustomization` and `file_name`. */
[[nodiscard]] Error *kustomization_load(Layer *layer);

/* plain.c */

/* Makes a kustomization that lists the manifests in and below the layer's folder. */
[[nodiscard]] Error *plain_folder_list(const Layer *layer, Node **out_kustomization);

/* files.c: `asker` is the node that names the file. Errors point at it. */

const char *location_label(Arena *arena, Location location);
bool path_is_remote(const char *path);
[[nodiscard]] Error *layer_fetch(const Layer *layer, const char *url, Location *out_location);
/* Finds a file or folder, which may be remote. Absence is an error. */
[[nodiscard]] Error *layer_locate(const Layer *layer, const char *path, const Node *asker,
                                  Location *out_location);
/* Finds a file, which must lie within the layer's folder unless the build allows otherwise. */
[[nodiscard]] Error *layer_locate_file(const Layer *layer, const char *path, const Node *asker,
                                       Location *out_file);
[[nodiscard]] Error *layer_check_reach(const Layer *layer, Location file, const Node *asker);

/* Text to parse, and the origin of its first character. */
typedef struct {
    Buffer bytes;
    Origin start;
} Text;

void text_clear(Text *text);
#define AUTO_TEXT CLEANUP(text_clear)

/* The text's step is that of `asker`. */
[[nodiscard]] Error *location_read(Arena *arena, Location file, const Node *asker, Text *out_text);
[[nodiscard]] Error *layer_read(const Layer *layer, const char *path, const Node *asker,
                                Text *out_text);
/* The YAML that a string holds. */
void text_from_string(const Node *string, bool trim, Text *out_text);
/* The first document, by the rules of YAML 1.1 and in JSON's form; a null if there is none. */
[[nodiscard]] Error *text_parse_settings(Arena *arena, const Text *text, Node **out_root);
/* Reads and parses the file that a string names. Only under `configurations` is a repeated key
 * an error. */
[[nodiscard]] Error *layer_read_settings(const Layer *layer, const Node *path, Node **out_root);

/* census.c */

[[nodiscard]] Error *census_check_counts(size_t objects, size_t layers, const Origin *origin);
/* Once a build looks large, counts ahead. `next` is the text about to be parsed, or nullptr. */
[[nodiscard]] Error *census_take_if_due(const Layer *layer, const Text *next);

/* manifests.c */

/* Pushes the documents of a text, read with YAML_AS_WRITTEN and decrypted. */
[[nodiscard]] Error *manifests_parse(const Layer *layer, const Text *text, Vector *out_documents);
/* Pushes the objects that those documents are or list, each with a kind and a name. */
[[nodiscard]] Error *manifests_unwrap(const Layer *layer, const Text *text, const Vector *documents,
                                      Vector *out_objects);
/* Does both. */
[[nodiscard]] Error *manifests_read(const Layer *layer, const Text *text, Vector *out_objects);
/* Whether it has a kind and a name. */
[[nodiscard]] Error *manifests_check_object(const Node *object);
/* Whether an entry that may be a file's name or its content is the content. */
bool manifests_are_inline(const Node *entry);

/* provenance.c: the annotations that `buildMetadata` asks for. Without it, these give nullptr. */

const Node *provenance_of_file(const Layer *layer, const char *path);
/* Of a built-in plugin that a field of the kustomization configures. */
const Node *provenance_of_field(const Layer *layer, const char *plugin_kind);
const Node *provenance_of_plugin(const Layer *layer, const Resource *plugin);
/* Notes on every resource that a transformer has run. */
void provenance_add_transformer(const Layer *layer, const Node *provenance);
/* The entry of `buildMetadata` with this name, or nullptr. */
const Node *provenance_option(const Layer *top, const char *name);
void provenance_annotate(const Layer *top, const Resource *resource);

/* finish.c */

/* The steps that happen once, at the top. Pushes the finished objects. */
[[nodiscard]] Error *finish_build(const Layer *top, Vector *out_objects);

/* order.c */

/* Sorts a vector of Resource. */
[[nodiscard]] Error *order_resources(const Layer *top, Vector *resources);
