/* diff.c: finds the commit of each app that is asked about, and gathers their comparisons. */
#include "agent/daemon/diff/diff.h"

#include <stdlib.h>
#include <string.h>

#include "agent/daemon/cluster.h"
#include "agent/daemon/diff/child_preview.h"
#include "agent/daemon/diff/comparison.h"
#include "agent/daemon/diff/mapping_preview.h"
#include "agent/daemon/expand/expansion.h"
#include "transform/base/text.h"

/* Apps on one source share one look at it. */
typedef struct {
    Diff *diff;
    const char *source;
    SourceLookup *lookup;
    const char *commit;
    Error *error;
} Revision;

typedef struct {
    const char *app;
    Revision *revision;
    Node *entry;
    Comparison *comparison;
    MappingPreview *preview; /* What the parent's render makes of this mapping. */
    ChildPreview *child;     /* The same for a Flux Kustomization. */
    bool is_done;
} Part;

struct Diff {
    Daemon *daemon;
    DiffOrder order;
    DiffCallback *callback;
    void *context;
    Arena arena;
    Node *document;
    Vector revisions;
    Vector parts;
    Map renders; /* The documents of the parts that are done, by app. */
    bool has_begun;
    Timer timer;
};

static void end_part(Part *part) {
    comparison_free(TAKE(part->comparison));
    mapping_preview_free(TAKE(part->preview));
    child_preview_end(TAKE(part->child));
    part->is_done = true;
}

void diff_cancel(Diff *diff) {
    if (!diff)
        return;
    VECTOR_EACH (Part, part, &diff->parts)
        end_part(part);
    VECTOR_EACH (Revision, revision, &diff->revisions) {
        source_lookup_cancel(revision->lookup);
        error_free(revision->error);
    }
    vector_remove(&diff->daemon->diffs, diff);
    timer_stop(&diff->timer);
    arena_free(&diff->arena);
    free(diff);
}

static void on_found(void *context, Error *error, const char *commit) {
    Revision *revision = context;
    revision->lookup = nullptr;
    revision->error = error;
    revision->commit = arena_strdup(&revision->diff->arena, commit);
    daemon_review(revision->diff->daemon);
}

static const char *followed_ref(const GitSource *source) {
    const SourceRef *ref = &source_config(source)->ref;
    const char *choices[] = {ref->commit, ref->name, ref->tag, ref->branch,
                             ref->semver ? source_commit(source) : nullptr};
    for (size_t i = 0; i < ARRAY_LENGTH(choices); i++)
        if (choices[i])
            return choices[i];
    return "HEAD";
}

static Revision *revision_of(Diff *diff, GitSource *source) {
    const char *name = source_config(source)->name;
    VECTOR_EACH (Revision, revision, &diff->revisions)
        if (text_equal(revision->source, name))
            return revision;
    Revision *revision = ARENA_NEW(&diff->arena, Revision);
    *revision = (Revision){.diff = diff, .source = arena_strdup(&diff->arena, name)};
    vector_push(&diff->arena, &diff->revisions, revision);
    if (diff->order.local)
        revision->commit =
            source_commit(source) ? arena_strdup(&diff->arena, source_commit(source)) : "local";
    else
        revision->lookup = source_look_up(
            source, diff->order.revision ? diff->order.revision : followed_ref(source), on_found,
            revision);
    return revision;
}

static int compare_names(const void *left, const void *right) {
    return strcmp(((const App *)left)->record.name, ((const App *)right)->record.name);
}

static Part *add_part(Diff *diff, const char *app, Revision *revision) {
    Arena *arena = &diff->arena;
    Part *part = ARENA_NEW(arena, Part);
    *part = (Part){.app = arena_strdup(arena, app), .revision = revision};
    part->entry = node_append_map(arena, node_find(diff->document, "apps"));
    node_put_string(arena, part->entry, "name", part->app);
    node_put_string(arena, part->entry, "revision", "");
    node_put_list(arena, part->entry, "objects");
    node_put_list(arena, part->entry, "findings");
    vector_push(arena, &diff->parts, part);
    return part;
}

static void add_parts(Diff *diff) {
    const App *only = diff->order.app ? daemon_app(diff->daemon, diff->order.app) : nullptr;
    AUTO_VECTOR Vector apps = {};
    VECTOR_EACH (const App, app, &diff->daemon->apps)
        if (app->config && (!diff->order.app || (only && app_is_within(app, only))))
            vector_push(nullptr, &apps, app);
    vector_sort(&apps, compare_names);
    VECTOR_EACH (const App, app, &apps)
        add_part(diff, app->record.name, revision_of(diff, app->source));
}

static void give_up(Diff *diff, Part *part, const char *why) {
    node_put_string(&diff->arena, part->entry, "error", why);
    end_part(part);
}

static Part *find_part(const Diff *diff, const char *app) {
    VECTOR_EACH (Part, part, &diff->parts)
        if (text_equal(part->app, app))
            return part;
    return nullptr;
}

static void add_child_previews(Diff *diff, const Part *parent, const Vector *documents) {
    Vector previews =
        child_previews(&diff->arena, diff->daemon, &diff->renders, parent->app, documents);
    VECTOR_EACH (ChildPreview, preview, &previews) {
        Part *part = find_part(diff, child_preview_name(preview));
        if (!part)
            part = add_part(diff, child_preview_name(preview), parent->revision);
        if (part->child || part->comparison || part->is_done)
            continue;
        if (child_preview_obstacle(preview)) {
            give_up(diff, part, child_preview_obstacle(preview));
            continue;
        }
        part->child = preview;
        part->revision = revision_of(diff, child_preview_source(preview));
    }
}

static void add_previews(Diff *diff, const Part *parent, const App *app) {
    const Vector *documents = comparison_documents(parent->comparison);
    if (parent->preview || !documents)
        return;
    add_child_previews(diff, parent, documents);
    if (!app || !app->config || !app->config->expand)
        return;
    Vector previews = mapping_previews(&diff->arena, app, documents);
    VECTOR_EACH (MappingPreview, preview, &previews) {
        const char *name = mapping_preview_name(preview);
        Part *part = find_part(diff, name);
        if (!part)
            part = add_part(diff, name, parent->revision);
        if (part->preview || part->comparison || part->is_done)
            mapping_preview_free(preview);
        else
            part->preview = preview;
    }
}

/* A child or a mapping is compared as its parent's render defines it. */
static bool awaits_parent(const Diff *diff, const App *app) {
    const Part *parent = app && app->record.parent ? find_part(diff, app->record.parent) : nullptr;
    return parent && !parent->is_done;
}

static Comparison *start_comparison(Diff *diff, const Part *part, App *app, RenderOrder order) {
    if (part->preview)
        return mapping_preview_compare(part->preview, order, &diff->arena, part->entry);
    if (part->child)
        return child_preview_compare(part->child, order, &diff->arena, part->entry);
    return comparison_start(app, &order, &diff->arena, part->entry);
}

static void advance_part(Diff *diff, Part *part) {
    App *app = daemon_app(diff->daemon, part->app);
    const Revision *revision = part->revision;
    if (part->is_done || revision->lookup || awaits_parent(diff, app))
        return;
    if (revision->error || !(part->preview || part->child || (app && app->config))) {
        give_up(diff, part,
                revision->error ? revision->error->message : "it is no longer configured");
    } else if (!part->comparison) {
        RenderOrder order = {.commit = revision->commit, .folder = diff->order.local};
        node_put_string(&diff->arena, part->entry, "revision",
                        order.folder ? "local" : order.commit);
        part->comparison = start_comparison(diff, part, app, order);
    } else if (comparison_advance(part->comparison)) {
        add_previews(diff, part, app);
        end_part(part);
        daemon_review(diff->daemon);
    }
}

static void deliver(void *context) {
    Diff *diff = context;
    diff->callback(diff->context, nullptr, diff->document);
    diff_cancel(diff);
}

/* In a short-lived process, children exist only once their parents have rendered. */
static bool apps_are_known(const Daemon *daemon) {
    VECTOR_EACH (const App, app, &daemon->apps)
        if (daemon->mode != RUN_DAEMON && !app_is_at_rest(app))
            return false;
    return daemon->mode == RUN_DAEMON || !expansions_are_busy(daemon);
}

void diff_advance(Diff *diff) {
    if (!diff->has_begun && !apps_are_known(diff->daemon))
        return;
    if (!diff->has_begun)
        add_parts(diff);
    diff->has_begun = true;
    bool is_done = true;
    VECTOR_EACH (Part, part, &diff->parts) {
        advance_part(diff, part);
        is_done &= part->is_done;
    }
    if (is_done)
        timer_start(&diff->timer, 0, deliver, diff);
}

void diff_forget_app(Diff *diff, const App *app) {
    VECTOR_EACH (Part, part, &diff->parts)
        if (part->comparison && text_equal(part->app, app->record.name))
            comparison_free(TAKE(part->comparison));
}

void diff_end_previews(Diff *diff) {
    VECTOR_EACH (Part, part, &diff->parts)
        if (part->preview || part->child)
            give_up(diff, part, "the daemon's apps or clusters changed meanwhile");
}

Diff *diff_start(Daemon *daemon, const DiffOrder *order, DiffCallback *callback, void *context) {
    Diff *diff = NEW(Diff);
    Arena *arena = &diff->arena;
    *diff = (Diff){.daemon = daemon, .callback = callback, .context = context};
    diff->order = (DiffOrder){arena_strdup(arena, order->app), arena_strdup(arena, order->revision),
                              arena_strdup(arena, order->local)};
    diff->document = node_new(arena, NODE_MAP, nullptr);
    node_put_list(arena, diff->document, "apps");
    VECTOR_EACH (const App, app, &daemon->apps)
        if (daemon->mode != RUN_DAEMON && app->config && app->config->expand && !order->local)
            source_fetch_now(app->source);
    vector_push(nullptr, &daemon->diffs, diff);
    daemon_review(daemon);
    return diff;
}
