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
    Vector nodes = {};
    Path path;
    AUTO_ERROR Error *error = nullptr;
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
    return node != nullptr;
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
            node_assign(planner->arena, node, node_clone(planner->arena, live), nullptr);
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
        node_assign(planner->arena, field->wanted, node_clone(planner->arena, place->node),
                    nullptr);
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
    Autoscaler autoscaler = planner->facts->autoscaler;
    if (autoscaler == AUTOSCALER_UNKNOWN && !planner->facts->is_answer)
        planner->plan.ask_autoscaler = true;
    /* Not every autoscaler is a HorizontalPodAutoscaler. */
    bool was_scaled = replicas->owners & live_select(planner->live, scales);
    return autoscaler == AUTOSCALER_PRESENT || (was_scaled && autoscaler != AUTOSCALER_GONE);
}

static bool is_yielded(Planner *planner, const Field *field, bool is_in_step) {
    const Live *live = planner->live;
    const Place *place = field->live;
    if (!place || (is_in_step && (place->owners & live->by_role[ROLE_SELF])))
        return false;
    const Manager *controller = live_latest(live, place->owners & live->by_role[ROLE_CONTROLLER]);
    const char *receiver = nullptr;
    if (controller && node_is_injected(field->wanted))
        receiver = controller->name;
    else if ((controller || !is_in_step) && withhold_is_autoscaled(planner, place))
        receiver = "an autoscaler";
    if (receiver)
        planner_report(planner, FINDING_YIELDED, field->path, field->wanted,
                       "handed over to %s at its live value", receiver);
    return receiver != nullptr;
}

static bool declares_the_same(Planner *planner, const Field *field, const Node *theirs) {
    Node *ours = node_clone(planner->arena, field->wanted);
    secrets_mask(planner->arena, planner->facts->key, ours);
    return node_equal(ours, theirs);
}

/* The apps that own the field, or that did when it was last withheld: someone's edit of a disputed
 * value must not pass it to the other side. */
static Vector holders_of(Planner *planner, const Field *field, const FieldRecord *before) {
    const Live *live = planner->live;
    Managers apps = field->live ? field->live->owners & live->by_role[ROLE_APP] : 0;
    Vector names = {};
    for (size_t i = 0; i < live->manager_count; i++)
        if (apps & MANAGER_BIT(i))
            vector_push(planner->arena, &names, live->managers[i].name);
    if (apps || !before || !(before->flags & FIELD_WITHHELD))
        return names;
    const ObjectFacts *facts = planner->facts;
    for (char *rest = arena_strdup(planner->arena, before->other_managers); !text_is_empty(rest);) {
        const char *name = strsep(&rest, "\n");
        if (facts->declared_by && facts->declared_by(facts->context, name, field->path))
            vector_push(planner->arena, &names, name);
    }
    return names;
}

static const char *place_of(Arena *arena, const Node *node, const char *otherwise) {
    return node && node->origin.file
               ? arena_format(arena, "%s:%u", node->origin.file, node->origin.line)
               : otherwise;
}

static bool is_in_conflict(Planner *planner, const Field *field, const FieldRecord *before) {
    const ObjectFacts *facts = planner->facts;
    if (facts->is_answer && field->live &&
        (field->live->owners & planner->live->by_role[ROLE_SELF]))
        return false;
    Vector holders = holders_of(planner, field, before);
    VECTOR_EACH (const char, holder, &holders) {
        const Node *theirs =
            facts->declared_by ? facts->declared_by(facts->context, holder, field->path) : nullptr;
        if (declares_the_same(planner, field, theirs))
            continue;
        planner_report(planner, FINDING_CONFLICT, field->path, field->wanted,
                       "%s holds another value (%s) and keeps it; %s was not applied. Make the two "
                       "agree, or declare it in one app only",
                       holder, place_of(planner->arena, theirs, "not in this agent's ledger"),
                       place_of(planner->arena, field->wanted, "this app's"));
        return true;
    }
    return false;
}

bool withhold_field(Planner *planner, const Field *field, bool is_in_step,
                    const FieldRecord *before) {
    /* A leaf that was never there has no live value to keep. */
    bool can_be_exempt = field->live || before;
    if (!(can_be_exempt && is_exempt(planner, field)) && !is_yielded(planner, field, is_in_step) &&
        (is_in_step || !is_in_conflict(planner, field, before)))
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
