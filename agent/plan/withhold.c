/* withhold.c: the declared fields that keep their live value: held, ignored, contested, handed
 * over to a controller, or owned by another app. */
#include <stdlib.h>
#include <string.h>

#include "agent/plan/defaults.h"
#include "agent/plan/likeness.h"
#include "agent/plan/planner.h"
#include "transform/base/text.h"
#include "transform/tree/leaves.h"
#include "transform/tree/pointer.h"

typedef struct {
    Node *node; /* Of the declared object or the live one. */
    const Exemption *exemption;
} ExemptNode;

static void add_exempt_nodes(Planner *planner, const Exemption *exemption, Node *root) {
    Vector nodes = {0};
    Path path;
    AUTO_ERROR Error *error = NULL;
    if (exemption->path[0] == '/')
        path = pointer_as_path(planner->arena, exemption->path);
    else
        error = path_parse(planner->arena, exemption->path, 0, &path);
    if (!error)
        path_find(planner->arena, root, &path, &nodes);
    VECTOR_EACH (Node, node, &nodes) {
        ExemptNode *exempt = ARENA_NEW(planner->arena, ExemptNode);
        *exempt = (ExemptNode){node, exemption};
        vector_push(planner->arena, &planner->exempt, exempt);
    }
}

void withhold_prepare(Planner *planner) {
    VECTOR_EACH (const Exemption, exemption, &planner->facts->exemptions) {
        add_exempt_nodes(planner, exemption, planner->facts->wanted);
        add_exempt_nodes(planner, exemption, planner->live->object);
    }
}

static bool is_at_or_below(const Node *node, const Node *ancestor) {
    while (node && node != ancestor)
        node = node->parent;
    return node != NULL;
}

bool withhold_spares(const Planner *planner, const Node *live_node) {
    VECTOR_EACH (const ExemptNode, exempt, &planner->exempt)
        if (is_at_or_below(live_node, exempt->node))
            return true;
    return false;
}

static Node *live_counterpart(const Field *field, const Node *wanted) {
    if (wanted == field->wanted)
        return field->live->node;
    const Node *parent = wanted->parent;
    return counterpart(parent, node_position(wanted), live_counterpart(field, parent));
}

void withhold_within(Planner *planner, const Field *field) {
    VECTOR_EACH (const ExemptNode, exempt, &planner->exempt) {
        Node *node = exempt->node;
        if (!field->live || !is_at_or_below(node->parent, field->wanted))
            continue;
        const Node *live = live_counterpart(field, node);
        if (live)
            node_assign(planner->arena, node, node_clone(planner->arena, live), NULL);
        else if (live_counterpart(field, node->parent))
            node_remove(node);
    }
}

/* Leaving a field out would remove it if it is ours alone, and sending it would claim it. */
static void keep_live_value(Planner *planner, const Field *field) {
    const Place *place = field->live;
    Managers self = planner->live->by_role[ROLE_SELF];
    if (!place || (place->owners && !(place->owners & self) && !field->is_item_key))
        vector_push(planner->arena, &planner->omitted, field->wanted);
    else
        node_assign(planner->arena, field->wanted, node_clone(planner->arena, place->node), NULL);
}

static bool is_exempt(Planner *planner, const Field *field) {
    VECTOR_EACH (const ExemptNode, exempt, &planner->exempt) {
        const Exemption *exemption = exempt->exemption;
        if (!is_at_or_below(field->wanted, exempt->node))
            continue;
        if (!exemption->contestant)
            return true;
        if (exemption->sent_hash != planner_hash(planner, field, field->wanted))
            continue;
        planner_report(planner, FINDING_CONTESTED, field->path, field->wanted,
                       "%s took it back three times in ten minutes, so it keeps it for an hour or "
                       "until git changes it; remove it from git, or add it to the app's `ignore`",
                       exemption->contestant);
        return true;
    }
    return false;
}

static bool scales(const Manager *manager) {
    return manager->role == ROLE_CONTROLLER && text_equal(manager->subresource, "scale");
}

bool withhold_is_autoscaled(Planner *planner, const Place *replicas) {
    const Node *node = replicas->node;
    bool is_replicas = text_equal(node->key, "replicas") && text_equal(node->parent->key, "spec") &&
                       !node->parent->parent->parent;
    if (!is_replicas)
        return false;
    if (replicas->owners & live_select(planner->live, scales))
        return true;
    if (planner->facts->autoscaler == AUTOSCALER_UNKNOWN && !planner->facts->is_answer)
        planner->plan.ask_autoscaler = true;
    return planner->facts->autoscaler == AUTOSCALER_PRESENT;
}

static bool is_yielded(Planner *planner, const Field *field, bool is_in_step) {
    const Live *live = planner->live;
    const Place *place = field->live;
    if (!place || (is_in_step && (place->owners & live->by_role[ROLE_SELF])))
        return false;
    const Manager *controller = live_latest(live, place->owners & live->by_role[ROLE_CONTROLLER]);
    const char *receiver = NULL;
    if (controller && node_is_injected(field->wanted))
        receiver = controller->name;
    else if ((controller || !is_in_step) && withhold_is_autoscaled(planner, place))
        receiver = "an autoscaler";
    if (receiver)
        planner_report(planner, FINDING_YIELDED, field->path, field->wanted,
                       "handed over to %s at its live value", receiver);
    return receiver != NULL;
}

static bool is_in_conflict(Planner *planner, const Field *field, bool is_in_step) {
    const Live *live = planner->live;
    const ObjectFacts *facts = planner->facts;
    if (is_in_step || !field->live)
        return false;
    const Manager *holder = live_latest(live, field->live->owners & live->by_role[ROLE_APP]);
    if (!holder || (facts->is_answer && (field->live->owners & live->by_role[ROLE_SELF])))
        return false;
    const char *theirs =
        facts->locate ? facts->locate(facts->context, holder->name, field->path) : NULL;
    const Origin *ours = &field->wanted->origin;
    planner_report(planner, FINDING_CONFLICT, field->path, field->wanted,
                   "%s holds another value (%s) and keeps it; %s:%u was not applied. Make the two "
                   "agree, or declare it in one app only",
                   holder->name, theirs ? theirs : "declared on another agent",
                   ours->file ? ours->file : "this app", ours->line);
    return true;
}

bool withhold_field(Planner *planner, const Field *field, bool is_in_step, bool was_declared) {
    /* A leaf that was never there has no live value to keep. */
    bool can_be_exempt = field->live || was_declared;
    if (!(can_be_exempt && is_exempt(planner, field)) && !is_yielded(planner, field, is_in_step) &&
        !is_in_conflict(planner, field, is_in_step))
        return false;
    keep_live_value(planner, field);
    planner->plan.needs_care = true;
    return true;
}

void withhold_finish(Planner *planner) {
    VECTOR_EACH (Node, node, &planner->omitted) {
        /* An emptied parent would be claimed as a value of its own. */
        while (node_count(node->parent) == 1 && node->parent->parent)
            node = node->parent;
        node_remove(node);
    }
}
