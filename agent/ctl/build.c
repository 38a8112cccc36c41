/* build.c: `syncctl build`, which takes the arguments of `kustomize build`. */
#include <ctype.h>
#include <fcntl.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/ctl/output.h"
#include "agent/ctl/verbs.h"
#include "agent/render/helm.h"
#include "agent/system/file.h"
#include "agent/worker/bases.h"
#include "transform/base/text.h"
#include "transform/edit/resource.h"
#include "transform/kustomize/build.h"
#include "transform/tree/explain.h"
#include "transform/tree/json.h"

enum {

    FLUSH_SIZE = 64 * 1024,
};

static const char help[] =
    "Usage: syncctl build [DIR] [options]\n"
    "\n"
    "Render a kustomization to stdout, byte for byte as kustomize 5.8.1 does.\n"
    "DIR is a folder or the URL of a remote base; the default is the working folder.\n"
    "\n"
    "Options:\n"
    "  -o, --output PATH        Write to a file, or a file per object into a folder.\n"
    "                           `-o json` prints one JSON List; ./json is a file.\n"
    "      --explain            End each line with the file, line and step behind it.\n"
    "      --plain              Accept a folder of manifests with no kustomization.\n"
    "      --load-restrictor R  LoadRestrictionsNone lets files lie anywhere.\n"
    "      --reorder ORDER      legacy or none, where `sortOptions` does not say.\n"
    "      --enable-helm        Inflate `helmCharts`. Also: --helm-command,\n"
    "                           --helm-kube-version and --helm-api-versions.\n"
    "  -h, --help               Show this help.\n"
    "\n"
    "Examples:\n"
    "  syncctl build overlays/edge\n"
    "  syncctl build overlays/edge --explain | grep image:\n"
    "  syncctl build overlays/edge -o rendered/\n";

typedef enum {
    FLAG_IGNORED = 256,
    FLAG_EXPLAIN,
    FLAG_PLAIN,
    FLAG_RESTRICTOR,
    FLAG_REORDER,
    FLAG_MANAGED_BY,
    FLAG_HELM,
    FLAG_HELM_COMMAND,
    FLAG_HELM_KUBE_VERSION,
    FLAG_HELM_API_VERSIONS,
} Flag;

/* The flags about plugins change nothing: a plugin is refused by name, with or without them. */
static const struct option flags[] = {
    {"output", required_argument, nullptr, 'o'},
    {"help", no_argument, nullptr, 'h'},
    {"explain", no_argument, nullptr, FLAG_EXPLAIN},
    {"plain", no_argument, nullptr, FLAG_PLAIN},
    {"load-restrictor", required_argument, nullptr, FLAG_RESTRICTOR},
    {"load_restrictor", required_argument, nullptr, FLAG_RESTRICTOR},
    {"reorder", required_argument, nullptr, FLAG_REORDER},
    {"enable-managedby-label", optional_argument, nullptr, FLAG_MANAGED_BY},
    {"enable-helm", optional_argument, nullptr, FLAG_HELM},
    {"helm-command", required_argument, nullptr, FLAG_HELM_COMMAND},
    {"helm-kube-version", required_argument, nullptr, FLAG_HELM_KUBE_VERSION},
    {"helm-api-versions", required_argument, nullptr, FLAG_HELM_API_VERSIONS},
    {"helm-debug", optional_argument, nullptr, FLAG_IGNORED},
    {"stack-trace", optional_argument, nullptr, FLAG_IGNORED},
    {"enable-alpha-plugins", optional_argument, nullptr, FLAG_IGNORED},
    {"enable-exec", optional_argument, nullptr, FLAG_IGNORED},
    {"as-current-user", optional_argument, nullptr, FLAG_IGNORED},
    {"network", optional_argument, nullptr, FLAG_IGNORED},
    {"network-name", required_argument, nullptr, FLAG_IGNORED},
    {"mount", required_argument, nullptr, FLAG_IGNORED},
    {"env", required_argument, nullptr, 'e'},
    {},
};

typedef struct {
    Arena arena;
    const char *path;
    const char *output;
    bool explain;
    bool wants_help;
    BuildOptions options;
    Bases bases;
    Helm helm;
} Job;

static void close_job(Job *job) {
    bases_clear(&job->bases);
    arena_free(&job->arena);
}

static Error *fetch_remote(void *context, Arena *arena, const char *url, Source **out_source,
                           const char **out_path) {
    return bases_fetch_and_open(&((Job *)context)->bases, arena, url, out_source, out_path);
}

static Error *inflate_chart(void *context, Arena *arena, const Node *chart, const Node *globals,
                            Source *source, const char *folder, Buffer *out_yaml) {
    Job *job = context;
    job->helm.cache = bases_user_cache(arena);
    job->helm.load_anywhere = job->options.load_anywhere;
    return helm_inflate(&job->helm, arena, chart, globals, source, folder, out_yaml);
}

static void take_helm_flag(Job *job, int flag) {
    if (flag == FLAG_HELM)
        job->options.hooks.inflate_chart = text_equal(optarg, "false") ? nullptr : inflate_chart;
    else if (flag == FLAG_HELM_COMMAND)
        job->helm.command = optarg;
    else if (flag == FLAG_HELM_KUBE_VERSION)
        job->helm.kube_version = optarg;
    else if (flag == FLAG_HELM_API_VERSIONS)
        vector_push(&job->arena, &job->helm.api_versions, optarg);
}

static Error *expect_one_of(const char *flag, const char *first, const char *second) {
    if (TEXT_IS_ONE_OF(optarg, first, second))
        return nullptr;
    return error_new(ERROR_USAGE, "--%s must be %s or %s", flag, first, second);
}

static Error *take_flag(Job *job, int flag, const char *argument) {
    BuildOptions *options = &job->options;
    switch (flag) {
    case 'o':
        job->output = optarg;
        return nullptr;
    case 'h':
        job->wants_help = true;
        return nullptr;
    case FLAG_EXPLAIN:
        job->explain = true;
        return nullptr;
    case FLAG_PLAIN:
        options->require_kustomization = false;
        return nullptr;
    case FLAG_RESTRICTOR:
        options->load_anywhere = text_equal(optarg, "LoadRestrictionsNone");
        return expect_one_of("load-restrictor", "LoadRestrictionsRootOnly", "LoadRestrictionsNone");
    case FLAG_REORDER:
        options->keep_order = text_equal(optarg, "none");
        return expect_one_of("reorder", "legacy", "none");
    case FLAG_MANAGED_BY:
        options->add_managed_by_label = !text_equal(optarg, "false");
        return nullptr;
    case ':':
        return error_new(ERROR_USAGE, "%s needs a value", argument);
    case '?':
        return error_new(ERROR_USAGE, "build has no option %s", argument);
    default:
        take_helm_flag(job, flag);
        return nullptr;
    }
}

static Error *read_arguments(Job *job, int argc, char **argv) {
    for (int flag; (flag = getopt_long(argc, argv, ":o:he:", flags, nullptr)) != -1;)
        TRY(take_flag(job, flag, argv[optind - 1]));
    if (argc - optind > 1)
        return error_new(ERROR_USAGE, "too many arguments: build takes one folder");
    job->path = optind < argc ? argv[optind] : ".";
    return nullptr;
}

static void write_object(const Job *job, Buffer *out, const Node *object) {
    if (job->explain)
        yaml_write_explained(out, object);
    else
        yaml_write(out, object, 0);
}

static Error *write_stream(const Job *job, const Vector *objects, int descriptor) {
    AUTO_BUFFER Buffer text = {};
    for (size_t i = 0; i < objects->count; i++) {
        if (i > 0)
            buffer_append_text(&text, "---\n");
        write_object(job, &text, objects->items[i]);
        if (text.length >= FLUSH_SIZE || i + 1 == objects->count) {
            TRY(error_wrap(descriptor_write(descriptor, text.data, text.length),
                           "cannot write the output"));
            buffer_set_length(&text, 0);
        }
    }
    return nullptr;
}

static void write_json(Job *job, const Vector *objects) {
    Node *list = node_new(&job->arena, NODE_MAP, nullptr);
    node_put_string(&job->arena, list, "apiVersion", "v1");
    node_put_string(&job->arena, list, "kind", "List");
    node_set_items(&job->arena, node_put_list(&job->arena, list, "items"), (Node **)objects->items,
                   objects->count);
    output_json(list, JSON_PRETTY);
}

/* As kustomize names it: [namespace_][group_]version_kind_name.yaml, in lower case. */
static const char *file_name_of(Arena *arena, const ResourceId *id, bool with_namespace) {
    bool prefixed = with_namespace && !resource_id_is_cluster_scoped(id);
    char *name = ARENA_JOIN(arena, prefixed ? id->scope : "", prefixed ? "_" : "", id->gvk.group,
                            *id->gvk.group ? "_" : "", id->gvk.version, *id->gvk.version ? "_" : "",
                            id->gvk.kind, "_", id->name, ".yaml");
    for (char *at = name; *at; at++)
        *at = (char)(*at == '/' ? '_' : tolower((uint8_t)*at));
    return name;
}

static Error *write_file(const Job *job, const Vector *objects, const char *path) {
    AUTO_CLOSE int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (file < 0)
        return error_from_errno("cannot write %s", path);
    return write_stream(job, objects, file);
}

static Error *write_folder(Job *job, const Vector *objects) {
    Render render = {.arena = &job->arena};
    Vector resources = {};
    Map namespaces = {};
    VECTOR_EACH (Node, object, objects) {
        Resource *resource = resource_new(&render, object);
        vector_push(&job->arena, &resources, resource);
        if (!resource_id_is_cluster_scoped(&resource->id))
            map_put(&job->arena, &namespaces, resource->id.scope, resource);
    }
    VECTOR_EACH (Resource, resource, &resources) {
        const char *name = file_name_of(&job->arena, &resource->id, namespaces.count > 1);
        Vector one = {.items = (void *[]){resource->root}, .count = 1};
        TRY(write_file(job, &one, ARENA_JOIN(&job->arena, job->output, "/", name)));
    }
    return nullptr;
}

static Error *write_output(Job *job, const Vector *objects) {
    struct stat status;
    if (!job->output)
        return write_stream(job, objects, STDOUT_FILENO);
    if (stat(job->output, &status) == 0 && S_ISDIR(status.st_mode))
        return write_folder(job, objects);
    if (!text_equal(job->output, "json"))
        return write_file(job, objects, job->output);
    write_json(job, objects);
    return nullptr;
}

static Error *run_job(Job *job) {
    AUTO_SOURCE Source *host = nullptr;
    TRY(source_open_host(&host));
    BuildResult result;
    TRY(kustomize_build(&job->arena, host, job->path, &job->options, &result));
    VECTOR_EACH (char, warning, &result.warnings)
        output_message("warning: %s", warning);
    return write_output(job, &result.objects);
}

int verb_build(int argc, char **argv) {
    CLEANUP(close_job)
    Job job = {
        .arena.prefaults = true, .options.require_kustomization = true, .helm.for_person = true};
    job.options.hooks = (BuildHooks){.context = &job, .fetch_remote = fetch_remote};
    AUTO_ERROR Error *error = read_arguments(&job, argc, argv);
    if (error) {
        output_message("%s\n  Run \"syncctl build --help\" for examples.", error->message);
        return EXIT_USAGE;
    }
    if (job.wants_help) {
        fputs(help, stdout);
        return EXIT_SUCCESS;
    }
    error = run_job(&job);
    if (error)
        output_message("%s", error->message);
    return error ? EXIT_FAILURE : EXIT_SUCCESS;
}
