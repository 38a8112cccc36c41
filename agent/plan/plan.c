#include "agent/plan/plan.h"

#include "agent/plan/defaults.h"
#include "agent/plan/likeness.h"
#include "agent/plan/marks.h"
#include "agent/plan/others.h"
#include "agent/plan/planner.h"
#include "store/sheet.h"
#include "transform/base/text.h"
#include "transform/tree/leaves.h"

void planner_report(Planner *planner, FindingType type, const char *path, const Node *wanted,
                    const char *format, ...) {
    AUTO_BUFFER Buffer message = {};
    BUFFER_FORMAT_ARGUMENTS(&message, format);
    Finding *finding = ARENA_NEW(planner->arena, Finding);
    *finding = (Finding){
        .type = type,
        .object = object_label(planner->arena, planner->facts->id),
        .path = path,
        .message = arena_strdup(planner->arena, buffer_text(&message)),
        .file = wanted ? wanted->origin.file : nullptr,
        .line = wanted ? wanted->origin.line : 0,
    };
    vector_push(planner->arena, &planner->plan.findings, finding);
}

uint64_t planner_hash(const Planner *planner, const Field *field, const Node *value) {
    return value_hash(node_holds_secret(field->wanted) ? planner->facts->key : nullptr, value);
}

static bool is_owned(const Planner *planner, const Field *field) {
    const Place *place = field->live;
    return place && ((place->owners | place->within) & planner->live->by_role[ROLE_SELF]);
}

/* A declared {} or [] says nothing of what others put inside it. */
static const Node *compared_value(const Field *field) {
    const Place *place = field->live;
    if (!place)
        return nullptr;
    bool is_open =
        node_is_leaf(field->wanted) && !node_is_scalar(field->wanted) && !place_is_atomic(place);
    return is_open ? field->wanted : place->node;
}

static const char *other_managers(const Planner *planner, const Field *field) {
    const Live *live = planner->live;
    Managers others = field->live ? field->live->owners & ~live->by_role[ROLE_SELF] : 0;
    const char *names = "";
    for (size_t i = 0; others && i < live->manager_count; i++)
        if (others & MANAGER_BIT(i))
            names = arena_format(planner->arena, "%s%s\n", names, live->managers[i].name);
    return names;
}

static Likeness judge(const Planner *planner, const Field *field, const FieldRecord *before,
                      const FieldRecord *now) {
    if (before && before->sent == now->sent && before->accepted == now->accepted &&
        !(before->flags & FIELD_WITHHELD))
        return ALIKE;
    Likeness likeness =
        likeness_of(field->wanted, compared_value(field), planner->facts->is_builtin);
    if (likeness != PERHAPS_ALIKE)
        return likeness;
    if (field->is_kept_zero)
        return ALIKE;
    /* With a record, git or the cluster is known to have changed. */
    return before || !field->live ? UNLIKE : PERHAPS_ALIKE;
}

static void plan_change(Planner *planner, const Field *field, const FieldRecord *before,
                        const FieldRecord *now) {
    const Live *live = planner->live;
    Managers others = field->live ? field->live->owners & ~live->by_role[ROLE_SELF] : 0;
    const Manager *writer = live_latest(live, others);
    Change common = {
        .field_path = field->path,
        .live_hash = now->accepted,
        .sent_hash = now->sent,
        .is_drift = before && before->sent == now->sent && !(before->flags & FIELD_WITHHELD),
        .manager = writer ? writer->name : nullptr,
        .by_controller = writer && !manager_is_kubectl(writer),
    };
    changes_add(planner, field, &common);
    if (common.is_drift && field->absent_from)
        vector_push(planner->arena, &planner->vanished, field);
    planner->must_write = true;
}

/* The server compares before it normalises: sending "1000m" would take "1" from another app. */
static void share_value(Planner *planner, const Field *field) {
    if (field->live && (field->live->owners & planner->live->by_role[ROLE_APP]) &&
        field->live->declared_whole && !node_equal(field->wanted, field->live->node)) {
        node_assign(planner->arena, field->wanted, node_clone(planner->arena, field->live->node),
                    nullptr);
        planner->plan.needs_care = true;
    }
}

/* A field left to another app, which withdrew while the write was under way. The answer then
 * shows that app's value, and not what the server made of ours. */
static bool was_left_out(const Planner *planner, const Field *field) {
    return field->live && !is_owned(planner, field) &&
           (field->live->owners & planner->live->by_role[ROLE_DEPLOYER]);
}

static FieldRecord plan_field(Planner *planner, const Field *field, const FieldRecord *before) {
    withhold_within(planner, field);
    FieldRecord now = {
        .path = field->path,
        .sent = planner_hash(planner, field, field->wanted),
        .accepted = planner_hash(planner, field, compared_value(field)),
        .flags = is_owned(planner, field) ? FIELD_OWNED : 0,
        .other_managers = other_managers(planner, field),
    };
    Likeness likeness = judge(planner, field, before, &now);
    /* An atomic value that has gone shows as its leaves. */
    const FieldRecord *around =
        before || field->live ? before : sheet_find_enclosing(&planner->records, field->path);
    if (withhold_field(planner, field, likeness != UNLIKE, around)) {
        now.flags |= FIELD_WITHHELD;
        return now;
    }
    if (likeness == UNLIKE && (!planner->facts->is_answer || was_left_out(planner, field))) {
        planner->differs = true;
        plan_change(planner, field, before, &now);
        return now;
    }
    /* Unless it is ours, removing it from git would not remove it. */
    bool can_be_owned = !before || before->sent != now.sent || before->flags != 0;
    bool is_unclaimed = field->live && !(now.flags & FIELD_OWNED) && can_be_owned;
    planner->must_write |= is_unclaimed || likeness == PERHAPS_ALIKE;
    changes_add_dropped(planner, field);
    if (likeness == ALIKE)
        share_value(planner, field);
    return now;
}

static const char *show_order(Arena *arena, const Node *list) {
    const char *key_field = list_key_field(list);
    const char *text = "the order";
    NODE_EACH (item, list)
        text = arena_format(arena, "%s %s", text,
                            leaf_show(arena, key_field ? node_find(item, key_field) : item));
    return text;
}

/* Nobody owns an order, so two apps that disagreed on one would never stop restoring theirs. */
static void plan_order(Planner *planner, const Field *list) {
    if (planner->facts->is_answer || (list->live->within & planner->live->by_role[ROLE_APP]) ||
        withhold_spares(planner, list->live->node))
        return;
    Change *change = ARENA_NEW(planner->arena, Change);
    *change = (Change){
        .kind = CHANGE_SET,
        .path = list->path,
        .field_path = list->path,
        .live = show_order(planner->arena, list->live->node),
        .wanted = show_order(planner->arena, list->wanted),
        .origin = list->wanted->origin,
    };
    vector_push(planner->arena, &planner->plan.changes, change);
    planner->must_write = true;
}

static void plan_fields(Planner *planner) {
    const ObjectFacts *facts = planner->facts;
    Fields paired = fields_pair(planner->live, facts->wanted, facts->skips_status);
    planner->records = sheet_unpack(planner->arena, facts->sheet);
    AUTO_BUFFER Buffer sheet = {};
    const char *previous_path = "";
    size_t still_declared = 0;
    VECTOR_EACH (const Field, field, &paired.fields) {
        const FieldRecord *before = map_get(&planner->records, field->path);
        still_declared += before != nullptr;
        FieldRecord now = plan_field(planner, field, before);
        sheet_append(&sheet, previous_path, &now);
        previous_path = field->path;
    }
    VECTOR_EACH (const Field, list, &paired.reordered)
        plan_order(planner, list);
    /* A zero value that git has dropped is still owned, though nothing live shows it. */
    planner->must_write |= still_declared < planner->records.count;
    planner->plan.sheet =
        (Bytes){arena_copy(planner->arena, sheet.data, sheet.length), sheet.length};
}

/* Replicas that nobody owns go back to one, so someone must hold them until the next scaling. */
static Node *handover_of(const Planner *planner, const Node *replicas) {
    Node *body = object_stub(planner->arena, planner->live->object);
    node_put(planner->arena, node_put_map(planner->arena, body, "spec"), "replicas",
             node_clone(planner->arena, replicas));
    return body;
}

static void plan_removals(Planner *planner) {
    Managers self = planner->live->by_role[ROLE_SELF];
    Vector places = others_fields(planner->live, self, false);
    VECTOR_EACH (const Place, place, &places) {
        planner->must_write = true;
        if (place->owners & ~self)
            continue;
        if (withhold_is_autoscaled(planner, place))
            planner->plan.handover = handover_of(planner, place->node);
        else
            changes_add_removal(planner, place);
    }
}

static bool has_marks(const Planner *planner) {
    if (!planner->facts->stamp_key)
        return true;
    const Node *metadata = node_find(planner->live->object, "metadata");
    return text_equal(NODE_TEXT(metadata, "labels", MANAGED_LABEL), "true") &&
           NODE_GET(metadata, "annotations", planner->facts->stamp_key) &&
           planner->live->by_role[ROLE_SELF];
}

static void add_creation(void *context, Node *leaf, const char *path) {
    Planner *planner = context;
    bool is_identity =
        TEXT_IS_ONE_OF(path, "apiVersion", "kind", "metadata.name", "metadata.namespace");
    if (is_identity || leaf->kind == NODE_NULL)
        return;
    Field field = {.path = arena_strdup(planner->arena, path), .wanted = leaf};
    changes_add(planner, &field, &(Change){.field_path = field.path});
}

static bool is_left_alone(const ObjectFacts *facts) {
    unsigned declared = switches_of(facts->wanted);
    if (facts->is_answer)
        return false;
    if (!facts->live)
        return declared & SWITCH_IGNORE;
    return (declared & (SWITCH_IGNORE | SWITCH_IF_NOT_PRESENT)) ||
           (switches_of(facts->live->object) & SWITCH_IGNORE);
}

ObjectPlan plan_object(Arena *arena, const ObjectFacts *facts) {
    Planner planner = {.arena = arena, .facts = facts, .live = facts->live};
    ObjectPlan *plan = &planner.plan;
    plan->tenure = facts->tenure;
    plan->sheet = facts->sheet;
    if (is_left_alone(facts)) {
        plan->is_left_alone = plan->needs_care = true;
        return *plan;
    }
    if (!facts->live) {
        leaves_walk(facts->wanted, add_creation, &planner);
        plan->body = facts->wanted;
        return *plan;
    }
    withhold_prepare(&planner);
    changes_prepare(&planner);
    plan_fields(&planner);
    if (!facts->is_answer)
        plan_removals(&planner);
    tenure_review(&planner);
    withhold_finish(&planner);
    if (facts->is_answer ? planner.differs : planner.must_write || !has_marks(&planner)) {
        plan->prelude = prelude_for(&planner);
        plan->body = facts->wanted;
    }
    return *plan;
}
