#include "agent/render/helm.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/render/helm_program.h"
#include "agent/system/file.h"
#include "agent/system/landlock.h"
#include "transform/base/text.h"
#include "transform/tree/json.h"
#include "transform/tree/yaml.h"

enum {
    CHART_SIZE_LIMIT = 256 * 1024 * 1024,
    CHART_ENTRY_LIMIT = 50000,
};

/* One run of `helm template`. */
typedef struct {
    Helm *helm;
    Arena *arena;
    const Node *chart;
    Source *source;
    const SourceEntry *folder; /* Of the kustomization. */
    Buffer files;              /* Packed paths and contents, for the work folder. */
    size_t entry_count;
    Vector arguments;
} Inflation;

static void add_file(Inflation *run, const char *path, Bytes content) {
    pack_text(&run->files, path);
    pack_bytes(&run->files, content);
}

static void add_option(Inflation *run, const char *option, const char *value) {
    if (!text_is_empty(value))
        vector_push(run->arena, &run->arguments, arena_format(run->arena, "%s=%s", option, value));
}

static Error *add_tree(Inflation *run, Source *source, const SourceEntry *entry, const char *path) {
    if (++run->entry_count > CHART_ENTRY_LIMIT || run->files.length > CHART_SIZE_LIMIT)
        return error_new(ERROR_INVALID, "the chart is over the limit of 50,000 files or 256 MiB");
    if (strlen(path) >= PATH_MAX / 2)
        return error_new(ERROR_INVALID, "the chart has a loop of symbolic links");
    if (entry->kind != SOURCE_FOLDER) {
        AUTO_BUFFER Buffer content = {};
        TRY(source_read_entry(source, entry, &content));
        add_file(run, path, buffer_bytes(&content));
        return nullptr;
    }
    Vector names = {};
    TRY(source_list(source, run->arena, entry->path, &names));
    VECTOR_EACH (const char, name, &names) {
        const SourceEntry *child = nullptr;
        TRY(source_resolve(source, entry, name, &child));
        TRY(add_tree(run, source, child, arena_format(run->arena, "%s/%s", path, name)));
    }
    return nullptr;
}

/* The chart's own values, which count when the entry names no file. */
static Error *add_chart(Inflation *run, Source *source, const SourceEntry *folder,
                        Buffer *out_defaults) {
    TRY(add_tree(run, source, folder, "chart"));
    const SourceEntry *values = nullptr;
    TRY(source_resolve(source, folder, "values.yaml", &values));
    return values->kind == SOURCE_FILE ? source_read_entry(source, values, out_defaults) : nullptr;
}

static Error *add_pulled_chart(Inflation *run, Buffer *out_defaults) {
    TRY(helm_check_pull(run->chart));
    const char *path = helm_pulled_folder(run->arena, run->helm, run->chart);
    if (access(path, F_OK) != 0) {
        if (!run->helm->for_person) {
            run->helm->missing = run->chart;
            return error_new(ERROR_TRANSIENT, "the chart has not been pulled");
        }
        TRY(helm_pull(run->arena, run->helm, run->chart));
    }
    AUTO_SOURCE Source *pulled = nullptr;
    const SourceEntry *root = nullptr;
    TRY(source_open_folder(path, &pulled));
    TRY(source_resolve(pulled, nullptr, "", &root));
    return add_chart(run, pulled, root, out_defaults);
}

static Error *find_chart(Inflation *run, const Node *globals, Buffer *out_defaults) {
    const char *name = NODE_TEXT(run->chart, "name");
    const char *version = NODE_TEXT(run->chart, "version");
    const char *home =
        *NODE_TEXT(globals, "chartHome") ? NODE_TEXT(globals, "chartHome") : "charts";
    bool has_repository = *NODE_TEXT(run->chart, "repo");
    if (!*name)
        return error_new(ERROR_INVALID, "a chart needs a name");
    if (has_repository && *version)
        home = arena_format(run->arena, "%s/%s-%s", home, name, version);

    const char *path = arena_format(run->arena, "%s/%s", home, name);
    const SourceEntry *local = nullptr;
    TRY(source_resolve(run->source, run->folder, path, &local));
    if (local->kind == SOURCE_FOLDER)
        return add_chart(run, run->source, local, out_defaults);
    if (!has_repository)
        return error_new(ERROR_INVALID, "there is no chart at %s, and no repo to pull it from",
                         path);
    return add_pulled_chart(run, out_defaults);
}

static Error *read_values_file(const Inflation *run, const char *path, Buffer *out) {
    const SourceEntry *file = nullptr;
    TRY(source_resolve(run->source, run->folder, path, &file));
    if (!run->helm->load_anywhere && !source_is_within(file, run->folder))
        return error_new(ERROR_INVALID, "%s is outside the folder of the kustomization", path);
    return error_as(source_read_entry(run->source, file, out), ERROR_INVALID);
}

/* Maps merge, a null removes, and anything else replaces. */
static void merge_values(Arena *arena, Node *into, const Node *over) {
    NODE_EACH (value, over) {
        Node *present = node_find(into, value->key);
        if (node_is_map(value) && node_is_map(present)) {
            merge_values(arena, present, value);
            continue;
        }
        node_remove(present);
        if (node_is_map(value))
            merge_values(arena, node_put_map(arena, into, value->key), value);
        else if (value->kind != NODE_NULL)
            node_put(arena, into, value->key, node_clone(arena, value));
    }
}

static Error *apply_inline_values(const Inflation *run, const char *file, Buffer *values) {
    const char *how = NODE_TEXT(run->chart, "valuesMerge");
    if (!TEXT_IS_ONE_OF(how, "", "override", "merge", "replace"))
        return error_new(ERROR_INVALID, "valuesMerge must be merge, override or replace");
    if (node_count(node_find(run->chart, "valuesInline")) == 0)
        return nullptr;

    Node *merged = node_clone(run->arena, node_find(run->chart, "valuesInline"));
    Node *from_file = nullptr;
    if (!text_equal(how, "replace"))
        TRY(yaml_parse_one(run->arena, file, buffer_text(values), values->length,
                           YAML_LAST_KEY_WINS, &from_file));
    if (text_equal(how, "merge")) {
        merge_values(run->arena, merged, from_file);
    } else if (node_is_map(from_file)) {
        merge_values(run->arena, from_file, merged);
        merged = from_file;
    }
    buffer_set_length(values, 0);
    json_write(values, merged, 0);
    return nullptr;
}

static void add_values(Inflation *run, const Buffer *values) {
    const char *name = arena_format(run->arena, "values-%zu.yaml", run->arguments.count);
    add_file(run, name, buffer_bytes(values));
    add_option(run, "--values", name);
}

static Error *add_chart_and_values(Inflation *run, const Node *globals) {
    AUTO_BUFFER Buffer values = {};
    TRY(find_chart(run, globals, &values));
    const char *file = NODE_TEXT(run->chart, "valuesFile");
    if (*file) {
        buffer_set_length(&values, 0);
        TRY(read_values_file(run, file, &values));
    }
    TRY(apply_inline_values(run, *file ? file : "values.yaml", &values));
    add_values(run, &values);
    NODE_EACH (more, node_find(run->chart, "additionalValuesFiles")) {
        buffer_set_length(&values, 0);
        TRY(read_values_file(run, node_text_or_empty(more), &values));
        add_values(run, &values);
    }
    return nullptr;
}

static Error *add_options(Inflation *run) {
    static const char *const switches[][2] = {
        {"includeCRDs", "--include-crds"},
        {"skipTests", "--skip-tests"},
        {"skipHooks", "--no-hooks"},
        {"debug", "--debug"},
        {"devel", "--devel"},
    };
    const Helm *helm = run->helm;
    const Node *chart = run->chart;
    if (!helm->for_person && text_contains(NODE_TEXT(chart, "nameTemplate"), "{{"))
        return error_new(ERROR_INVALID, "a nameTemplate can read the host; use releaseName");
    add_option(run, "--name-template", NODE_TEXT(chart, "nameTemplate"));
    add_option(run, "--namespace", NODE_TEXT(chart, "namespace"));
    add_option(run, "--kube-version",
               helm->kube_version ? helm->kube_version : NODE_TEXT(chart, "kubeVersion"));
    VECTOR_EACH (const char, version, &helm->api_versions)
        add_option(run, "--api-versions", version);
    NODE_EACH (version, helm->api_versions.count ? nullptr : node_find(chart, "apiVersions"))
        add_option(run, "--api-versions", node_text(version));
    for (size_t i = 0; i < ARRAY_LENGTH(switches); i++)
        if (node_bool(node_find(chart, switches[i][0]), false))
            vector_push(run->arena, &run->arguments, switches[i][1]);
    /* A schema can refer to a file, and then only the sandbox keeps helm from reading it. */
    if (!helm->for_person && !landlock_is_available())
        vector_push(run->arena, &run->arguments, "--skip-schema-validation");

    const char *release = NODE_TEXT(chart, "releaseName");
    if (!*release)
        vector_push(run->arena, &run->arguments, "--generate-name");
    vector_push(run->arena, &run->arguments, "--");
    if (*release)
        vector_push(run->arena, &run->arguments, release);
    vector_push(run->arena, &run->arguments, "./chart");
    return nullptr;
}

static Error *write_files(const Inflation *run, const char *work) {
    Unpacker in = {.rest = buffer_bytes(&run->files)};
    while (unpack_has_more(&in)) {
        const char *path = arena_format(run->arena, "%s/%s", work, unpack_text(&in));
        Bytes content = unpack_bytes(&in);
        TRY(folder_make(arena_copy(run->arena, path, (size_t)(strrchr(path, '/') - path)),
                        S_IRWXU));
        AUTO_CLOSE int file =
            open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
        if (file < 0)
            return error_from_errno("cannot write %s", path);
        TRY(descriptor_write(file, content.data, content.length));
    }
    return nullptr;
}

static Sha256 digest_of(const Inflation *run) {
    AUTO_BUFFER Buffer question = {};
    buffer_append(&question, digest_sha256(run->files.data, run->files.length).bytes, SHA256_SIZE);
    VECTOR_EACH (const char, argument, &run->arguments)
        pack_text(&question, argument);
    return digest_sha256(question.data, question.length);
}

static const char *work_parent(const Inflation *run) {
    if (!run->helm->for_person)
        return helm_folder(run->arena, run->helm->cache);
    return text_starts_with(getenv("TMPDIR"), "/") ? getenv("TMPDIR") : "/tmp";
}

static Error *inflate(Inflation *run, const Node *globals, Buffer *out_yaml) {
    vector_push(run->arena, &run->arguments, "template");
    TRY(add_chart_and_values(run, globals));
    TRY(add_options(run));
    Results *results = run->helm->results;
    Sha256 question = digest_of(run);
    if (results && results_find(results, &question, out_yaml))
        return nullptr;

    AUTO_WORK_FOLDER const char *work = nullptr;
    AUTO_BUFFER Buffer yaml = {};
    TRY(helm_work_folder_make(run->arena, work_parent(run), &work));
    TRY(write_files(run, work));
    TRY(helm_run(run->arena, run->helm, work, &run->arguments, &yaml));
    if (results)
        results_keep(results, &question, buffer_bytes(&yaml));
    buffer_append(out_yaml, buffer_text(&yaml), yaml.length);
    return nullptr;
}

Error *helm_inflate(void *context, Arena *arena, const Node *chart, const Node *globals,
                    Source *source, const char *folder, Buffer *out_yaml) {
    Inflation run = {.helm = context, .arena = arena, .chart = chart, .source = source};
    TRY(source_resolve(source, nullptr, folder, &run.folder));
    Error *error = inflate(&run, globals, out_yaml);
    buffer_clear(&run.files);
    return error;
}
