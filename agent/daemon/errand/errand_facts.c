/* errand_facts.c: gathers what the planner needs from the ledger, the app and its neighbours. */
#include <assert.h>
#include <string.h>

#include "agent/daemon/drift/holds.h"
#include "agent/daemon/errand/errand_state.h"
#include "agent/plan/marks.h"
#include "transform/base/text.h"
#include "transform/edit/selector.h"
#include "transform/tree/leaves.h"
#include "transform/tree/path.h"

Claim *errand_claim(const Errand *errand) {
    const ErrandOrder *order = &errand->order;
    return order->claim ? order->claim : target_claim(errand->app, order->target);
}

static Claim *first_claim(Errand *errand) {
    return map_get(&errand->app->cluster->claims, object_key(&errand->arena, &errand->id));
}

Error *errand_load(Errand *errand) {
    const Target *target = errand->order.target;
    const Claim *claim = errand_claim(errand);
    if (claim && claim->record.standing != STANDING_INTENDED)
        store_leaves(errand->app->daemon->store, &errand->arena, claim->record.row,
                     &errand->recorded);
    errand->sheet = errand->recorded.sheet;
    errand->had_secrets = claim && (claim->record.flags & OBJECT_HAS_SECRETS);
    if (target) {
        errand->id = target->id;
        errand->autoscaler = target->is_autoscaled ? AUTOSCALER_PRESENT : AUTOSCALER_UNKNOWN;
        errand->ref = (KubeRef){target->kind, target->id.namespace, target->id.name};
        errand->body = target->manifest->body;
        errand->origins = target->manifest->origins;
        errand->has_secrets = target->manifest->has_secrets;
        return target->kind ? nullptr : target_kind_error(errand->app, target);
    }
    assert(claim);
    errand->id = claim->record.id;
    errand->ref = claim_ref(claim);
    errand->body = errand->recorded.body;
    errand->origins = errand->recorded.origins;
    errand->has_secrets = claim->record.flags & OBJECT_HAS_SECRETS;
    if (errand->has_secrets && !claim->secret_body)
        return error_new(ERROR_TRANSIENT, "its secrets are known only once it has been rendered");
    if (errand->has_secrets)
        errand->body =
            (Bytes){arena_strdup(&errand->arena, claim->secret_body), strlen(claim->secret_body)};
    return errand->ref.kind ? nullptr
                            : error_new(ERROR_TRANSIENT, "the cluster does not serve its kind");
}

Error *errand_parse(Errand *errand) {
    TRY(manifest_tree(&errand->arena, errand->body, errand->origins, &errand->wanted));
    Node *metadata = node_find(errand->wanted, "metadata");
    node_remove(node_find(metadata, "namespace"));
    if (*errand->id.namespace)
        node_put_string(&errand->arena, metadata, "namespace", errand->id.namespace);
    return nullptr;
}

static Node *recorded_tree(Errand *errand) {
    Node *tree = nullptr;
    AUTO_ERROR Error *error = nullptr;
    if (errand->recorded.body.length > 0)
        error =
            manifest_tree(&errand->arena, errand->recorded.body, errand->recorded.origins, &tree);
    return tree;
}

static void add_exemption(Arena *arena, Vector *exemptions, Exemption exemption) {
    Exemption *copy = ARENA_NEW(arena, Exemption);
    *copy = exemption;
    copy->path = arena_strdup(arena, exemption.path);
    copy->contestant = arena_strdup(arena, exemption.contestant);
    vector_push(arena, exemptions, copy);
}

static Vector exemptions_of(Errand *errand) {
    Arena *arena = &errand->arena;
    Vector exemptions = {};
    const Claim *claim = errand_claim(errand);
    VECTOR_EACH (const Hold, hold, claim ? &claim->holds : &(Vector){})
        add_exemption(
            arena, &exemptions,
            (Exemption){hold->record.path, hold->record.contestant, hold->record.sent_hash});
    VECTOR_EACH (const IgnoreRule, rule, &errand->app->config->ignore) {
        Selector *selector = nullptr;
        AUTO_ERROR Error *error = selector_parse(arena, rule->target, &selector);
        if (error || !selector_matches(selector, errand->wanted))
            continue;
        VECTOR_EACH (const char, path, &rule->paths)
            add_exemption(arena, &exemptions, (Exemption){.path = path});
    }
    return exemptions;
}

bool errand_may_write_unread(Errand *errand) {
    ErrandMode mode = errand->order.mode;
    if (!errand->order.target || (mode != ERRAND_APPLY && mode != ERRAND_CHECK) ||
        errand->app->record.is_mapping || exemptions_of(errand).count > 0 ||
        (switches_of(errand->wanted) & (SWITCH_IGNORE | SWITCH_IF_NOT_PRESENT)))
        return false;
    const Claim *claim = errand_claim(errand);
    if (!claim || claim->record.standing == STANDING_INTENDED)
        return true;
    if (claim->record.standing != STANDING_ENFORCED || (claim->record.flags & OBJECT_NEEDS_CARE) ||
        !claim->record.uid)
        return false;
    /* An autoscaler may be relying on the replicas that are there. */
    const Node *before = NODE_GET(recorded_tree(errand), "spec", "replicas");
    return node_equal(before, NODE_GET(errand->wanted, "spec", "replicas"));
}

static const Node *declared_by_other_app(void *context, const char *manager,
                                         const char *path_text) {
    Errand *errand = context;
    for (const Claim *other = first_claim(errand); other; other = other->next) {
        if (!text_equal(other->app->manager, manager) ||
            other->record.standing != STANDING_ENFORCED)
            continue;
        Node *tree = nullptr;
        Path path;
        AUTO_ERROR Error *error = claim_tree(other, &errand->arena, &tree);
        if (!error)
            error = path_parse(&errand->arena, path_text, 0, &path);
        return error ? nullptr : path_find_first(tree, &path);
    }
    return nullptr;
}

/* TENURE_NONE leaves it to the planner. */
static Tenure known_tenure(Errand *errand) {
    if (errand->created)
        return TENURE_WHOLE;
    if (errand->tenure != TENURE_NONE || !errand->live)
        return errand->tenure;
    const char *uid = NODE_TEXT(errand->live, "metadata", "uid");
    const Claim *own = errand_claim(errand);
    if (own && own->record.tenure != TENURE_NONE && text_equal(own->record.uid, uid))
        return own->record.tenure;
    if (errand->app->record.is_mapping)
        return TENURE_JOINED;
    /* An app cannot take over more than its predecessor had. */
    for (const Claim *other = first_claim(errand); other; other = other->next)
        if (other->record.tenure == TENURE_JOINED && text_equal(other->record.uid, uid))
            return TENURE_JOINED;
    return TENURE_NONE;
}

bool errand_is_terminating(const Errand *errand) {
    return NODE_GET(errand->live, "metadata", "deletionTimestamp") != nullptr;
}

/* With the ledger lost, any value that the app once sent may have been a secret. */
static Node *tree_with_secrets(Errand *errand) {
    const AppConfig *config = errand->app->config;
    bool uses_secrets = config->decryption.enabled || config->substitute_from.count > 0;
    bool was_sent = errand->view && errand->view->by_role[ROLE_SELF] && !errand->is_answer;
    if (uses_secrets && was_sent && errand->recorded.body.length == 0)
        return node_new(&errand->arena, NODE_MAP, nullptr);
    return errand->had_secrets ? recorded_tree(errand) : nullptr;
}

void errand_plan(Errand *errand) {
    App *app = errand->app;
    const Claim *claim = errand_claim(errand);
    Viewpoint viewpoint = {app->manager, claim_has_withdrawn, first_claim(errand)};
    errand->view = errand->live ? live_read(&errand->arena, errand->live, &viewpoint) : nullptr;
    ObjectFacts facts = {
        .id = &errand->id,
        .wanted = errand->wanted,
        .live = errand->view,
        .sheet = errand->sheet,
        .is_answer = errand->is_answer,
        .recorded = tree_with_secrets(errand),
        .key = &app->daemon->key,
        .stamp_key = app->record.is_mapping ? nullptr : app->stamp_key,
        .tenure = known_tenure(errand),
        .is_builtin = group_is_builtin(errand->id.group),
        .skips_status = errand->ref.kind->has_status && !app->record.is_mapping,
        .exclusive = app->config->exclusive,
        .adopting = claim && claim->adopting,
        .is_recovered = claim && claim->record.standing == STANDING_RECOVERED,
        .was_refused = errand->was_refused,
        .autoscaler = errand->autoscaler,
        .exemptions = exemptions_of(errand),
        .declared_by = declared_by_other_app,
        .context = errand,
    };
    errand->plan = plan_object(&errand->arena, &facts);
}

/* The server names a field as spec.ports[0].port, or with a leading dot. */
static const Node *node_named_in(Errand *errand, const char *message) {
    const Node *deepest = nullptr;
    size_t most_steps = 1;
    char *rest = arena_strdup(&errand->arena, message);
    for (char *word; (word = strsep(&rest, " :"));) {
        Path path;
        word += strspn(word, ".[");
        AUTO_ERROR Error *error = path_parse(&errand->arena, word, 0, &path);
        for (; !error && path.count > most_steps; path.count--) {
            const Node *node = path_find_first(errand->wanted, &path);
            if (node && node->origin.file) {
                deepest = node;
                most_steps = path.count;
            }
        }
    }
    return deepest;
}

Error *errand_explain(Errand *errand, Error *error) {
    if (!error || !errand->wanted)
        return error;
    if (errand->has_secrets)
        text_replace(&error->message,
                     secrets_scrub(&errand->arena, errand->wanted, error->message));
    const Node *culprit = node_named_in(errand, error->message);
    const Origin *origin = culprit ? &culprit->origin : &errand->wanted->origin;
    error_wrap(error, "%s", object_label(&errand->arena, &errand->id));
    return origin->file ? error_wrap(error, "%s:%u", origin->file, origin->line) : error;
}
