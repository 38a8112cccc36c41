#include "agent/daemon/expand/expansion.h"

#include <stdlib.h>
#include <string.h>

#include "agent/daemon/cluster.h"
#include "agent/daemon/diff/diff.h"
#include "agent/daemon/expand/annex.h"
#include "agent/daemon/expand/mappings.h"
#include "agent/daemon/expand/renderer.h"
#include "agent/daemon/pass/pass.h"
#include "transform/base/text.h"

/* A configured app with `expand`, and all that it leads to. */
typedef struct {
    Daemon *daemon;
    char *root;
    Arena arena; /* Holds the family, whose configurations the children borrow. */
    Family family;
    Map offspring;   /* Offspring by its app's name. */
    Vector replaced; /* Offspring that the family still borrows from. */
    Annex annex;
    Lookout *lookout;
    bool has_doubts; /* Some member waits for its siblings' documents. */
    bool outdated;
} Expansion;

static bool is_in_family(const Expansion *expansion, const char *name) {
    size_t length = strlen(expansion->root);
    return strncmp(name, expansion->root, length) == 0 && (!name[length] || name[length] == '/');
}

static Expansion *expansion_of(const Daemon *daemon, const char *name) {
    VECTOR_EACH (Expansion, expansion, &daemon->expansions)
        if (is_in_family(expansion, name))
            return expansion;
    return nullptr;
}

static void mark_outdated(void *context) {
    Expansion *expansion = context;
    expansion->outdated = true;
    daemon_review(expansion->daemon);
}

Lookout *expansion_lookout(const App *app, LookoutCallback *callback, void *context) {
    const App *root = app->config->parent ? expansion_root(app->daemon, app->record.name) : nullptr;
    if (!root)
        return lookout_new(app->cluster->client, nullptr, callback, context);
    return lookout_new(root->cluster->client, root->impersonate, callback, context);
}

static bool expansion_knows(const App *app) {
    const Expansion *expansion = expansion_of(app->daemon, app->record.name);
    return expansion && map_get(&expansion->offspring, app->record.name);
}

void expansion_take_documents(App *app) {
    Expansion *expansion = expansion_of(app->daemon, app->record.name);
    Offspring *offspring = expansion ? renderer_take_offspring(app) : nullptr;
    if (!offspring)
        return;
    Offspring *former = map_get(&expansion->offspring, offspring->app);
    if (former && former->digest == offspring->digest) {
        offspring_free(&offspring);
        return;
    }
    map_put(nullptr, &expansion->offspring, offspring->app, offspring);
    if (former)
        vector_push(nullptr, &expansion->replaced, former);

    /* Most children have no documents, and working out the family for each would add up. */
    bool matters = former || offspring->documents.count > 0 || offspring->skipped_flux ||
                   expansion->has_doubts;
    VECTOR_EACH (const App, other, &app->daemon->apps)
        matters = matters || text_equal(other->record.parent, app->record.name);
    if (matters)
        mark_outdated(expansion);
}

typedef struct {
    const Expansion *expansion;
    const Map *renders; /* These overrule its own. */
} Knowledge;

static const Vector *documents_of(void *context, const char *app) {
    const Knowledge *knowledge = context;
    const Vector *documents = map_get(knowledge->renders, app);
    const Offspring *offspring = map_get(&knowledge->expansion->offspring, app);
    return documents || !offspring ? documents : &offspring->documents;
}

Family expansion_foresee(Arena *arena, const App *root, const Map *renders) {
    Knowledge knowledge = {expansion_of(root->daemon, root->record.name), renders};
    FamilyQuery query = {root->config, source_config(root->source), documents_of, &knowledge};
    return family_resolve(arena, &query);
}

App *expansion_root(const Daemon *daemon, const char *name) {
    const Expansion *expansion = expansion_of(daemon, name);
    return expansion ? daemon_app(daemon, expansion->root) : nullptr;
}

/* A refused app stays where its objects are, even if nothing says any more how to get there. */
static Cluster *former_cluster(const App *app, const App *root) {
    if (!app || !app->record.cluster)
        return root->cluster;
    Cluster *cluster = daemon_cluster(app->daemon, app->record.cluster);
    KubeconfigSource unknown = {.text = "", .label = "its Kustomization's kubeConfig"};
    return cluster ? cluster : cluster_put(app->daemon, app->record.cluster, &unknown);
}

/* Leaves the source or the cluster nullptr while it is not known. */
static Error *find_places(Expansion *expansion, const App *root, const FamilyMember *member,
                          AppDefinition *definition) {
    const App *app = daemon_app(expansion->daemon, member->config.name);
    if (member->refusal)
        return error_new(ERROR_INVALID, "%s", member->refusal);
    /* Its path means something else in the parent's repository, and its objects would be pruned. */
    if (member->undefined_source && app && text_equal(app->record.source, member->undefined_source))
        return error_at(&member->config.origin, "no document defines its GitRepository any more");
    if (member->source)
        TRY(annex_source(&expansion->annex, expansion->lookout, member->source,
                         &definition->source));
    else if (!member->source_in_doubt)
        definition->source = root->source;
    if (member->config.kubeconfig.name)
        return annex_cluster(&expansion->annex, expansion->lookout, &member->config,
                             &definition->cluster);
    definition->cluster = root->cluster;
    return nullptr;
}

static void put_member(Expansion *expansion, const App *root, const FamilyMember *member) {
    const App *app = daemon_app(expansion->daemon, member->config.name);
    AppDefinition definition = {.config = &member->config};
    AUTO_ERROR Error *error = find_places(expansion, root, member, &definition);
    const char *refusal = error ? error->message : nullptr;
    if (!error && (!definition.source || !definition.cluster)) {
        if (!app || !app->config)
            return;
        refusal = "waiting to learn its source and cluster";
    }
    if (refusal) {
        definition.source = app && app->source ? app->source : root->source;
        definition.cluster = former_cluster(app, root);
    }
    /* A refused app may only be lodging on the root's source: the ledger keeps its own. */
    AUTO_FREE char *own_source = refusal && app ? must_strdup(app->record.source) : nullptr;
    renderer_choose(expansion->daemon, &definition, refusal);
    App *put = app_put(expansion->daemon, &definition);
    if (own_source)
        text_replace(&put->record.source, own_source);
}

/* A child is gone once its parent's documents are known and no document defines it. */
static void retire_former_members(Expansion *expansion, const Map *members) {
    VECTOR_EACH (App, app, &expansion->daemon->apps) {
        const char *name = app->record.name;
        if (!app->record.parent || app->record.is_mapping || !is_in_family(expansion, name) ||
            map_get(members, name))
            continue;
        if (map_get(&expansion->offspring, app->record.parent))
            app_retire(app);
        else if (app->config)
            app_undefine(app);
        Offspring *offspring = map_remove(&expansion->offspring, name);
        if (offspring)
            vector_push(nullptr, &expansion->replaced, offspring);
    }
}

static void add_note(Arena *arena, Vector *findings, const char *message) {
    Finding *finding = ARENA_NEW(arena, Finding);
    *finding = (Finding){.type = FINDING_NOTE, .message = message};
    vector_push(arena, findings, finding);
}

static void publish_notes(const Expansion *expansion, const Offspring *offspring, App *app) {
    AUTO_ARENA Arena arena = {};
    Vector findings = {};
    if (offspring->skipped_flux)
        add_note(&arena, &findings,
                 "Flux's own controllers are in git, and syncd does not install them");
    VECTOR_EACH (const FamilyNote, note, &expansion->family.notes)
        if (text_equal(note->app, offspring->app))
            add_note(&arena, &findings, note->text);
    VECTOR_EACH (const FamilyMember, member, &expansion->family.members)
        if (member->source_in_doubt && text_equal(member->config.parent, offspring->app))
            add_note(
                &arena, &findings,
                arena_format(
                    &arena,
                    "%s waits until the other apps have rendered, since one may define its source",
                    member->config.name));
    app_set_input_findings(app, &findings);
}

static void free_replaced(Expansion *expansion) {
    VECTOR_EACH (Offspring, offspring, &expansion->replaced)
        offspring_free(&offspring);
    vector_clear(&expansion->replaced);
}

static void resolve(Expansion *expansion) {
    const App *root = daemon_app(expansion->daemon, expansion->root);
    AUTO_ARENA Arena former = expansion->arena;
    expansion->arena = (Arena){};
    expansion->outdated = false;
    expansion->has_doubts = false;
    VECTOR_EACH (Diff, diff, &expansion->daemon->diffs)
        diff_end_previews(diff);
    expansion->family = expansion_foresee(&expansion->arena, root, &(Map){});

    AUTO_MAP Map members = {};
    VECTOR_EACH (const FamilyMember, member, &expansion->family.members) {
        map_put(nullptr, &members, member->config.name, member);
        expansion->has_doubts |= member->source_in_doubt;
    }
    retire_former_members(expansion, &members);
    VECTOR_EACH (const FamilyMember, member, &expansion->family.members)
        put_member(expansion, root, member);
    MAP_EACH (slot, &expansion->offspring) {
        App *app = daemon_app(expansion->daemon, slot->key);
        if (!app || !app->config)
            continue;
        publish_notes(expansion, slot->value, app);
        mappings_update(app, &((const Offspring *)slot->value)->documents);
    }
    annex_drop_unused(&expansion->annex);
    free_replaced(expansion);
}

void expansions_review(Daemon *daemon) {
    VECTOR_EACH (Expansion, expansion, &daemon->expansions)
        if (expansion->outdated)
            resolve(expansion);
    VECTOR_EACH (App, app, &daemon->apps)
        if (app->config && app->config->expand && app->started_for && !pass_is_busy(app->pass) &&
            !app_pass_is_due(app) && !expansion_knows(app))
            renderer_recall(app);
}

bool expansions_are_busy(const Daemon *daemon) {
    VECTOR_EACH (const Expansion, expansion, &daemon->expansions)
        if (expansion->outdated)
            return true;
    return lookouts_are_busy();
}

static void expansion_free(Expansion *expansion) {
    vector_remove(&expansion->daemon->expansions, expansion);
    lookout_free(&expansion->lookout);
    annex_clear(&expansion->annex);
    MAP_EACH (slot, &expansion->offspring)
        vector_push(nullptr, &expansion->replaced, slot->value);
    map_clear(&expansion->offspring);
    free_replaced(expansion);
    arena_free(&expansion->arena);
    free(expansion->root);
    free(expansion);
}

static void configure(App *root) {
    Daemon *daemon = root->daemon;
    Expansion *expansion = expansion_of(daemon, root->record.name);
    if (!expansion) {
        expansion = NEW(Expansion);
        *expansion = (Expansion){
            .daemon = daemon, .root = must_strdup(root->record.name), .annex.daemon = daemon};
        vector_push(nullptr, &daemon->expansions, expansion);
    }
    /* The former one goes last, so that what both follow is not read again. */
    Lookout *former = expansion->lookout;
    expansion->lookout =
        lookout_new(root->cluster->client, root->impersonate, mark_outdated, expansion);
    resolve(expansion);
    lookout_free(&former);
}

void expansions_configure(Daemon *daemon) {
    VECTOR_EACH (Diff, diff, &daemon->diffs)
        diff_end_previews(diff);
    for (size_t i = daemon->expansions.count; i-- > 0;) {
        Expansion *expansion = daemon->expansions.items[i];
        const AppConfig *root = config_app(daemon->config, expansion->root);
        if (root && root->expand)
            continue;
        VECTOR_EACH (App, app, &daemon->apps)
            if (app->record.parent && is_in_family(expansion, app->record.name))
                app_retire(app);
        expansion_free(expansion);
    }
    VECTOR_EACH (const AppConfig, root, &daemon->config->apps)
        if (root->expand)
            configure(daemon_app(daemon, root->name));
}

void expansions_free(Daemon *daemon) {
    while (daemon->expansions.count > 0)
        expansion_free(daemon->expansions.items[0]);
    vector_clear(&daemon->expansions);
}
