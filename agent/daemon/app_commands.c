/* app_commands.c: what people can ask of an app. */
#include "agent/daemon/app.h"
#include "agent/daemon/cluster.h"
#include "agent/daemon/prune/prune.h"
#include "transform/base/text.h"

static void wake(App *app) {
    VECTOR_EACH (App, member, &app->daemon->apps)
        member->awake |= app_is_within(member, app);
    app->daemon->has_awake_apps = true;
    if (app->cluster)
        cluster_try_again(app->cluster);
    daemon_review(app->daemon);
}

static void lift_pin(App *app) {
    text_replace(&app->record.pinned_revision, nullptr);
    text_replace(&app->record.pinned_over, nullptr);
    text_replace(&app->record.pin_reason, nullptr);
}

void app_sync_now(App *app) {
    wake(app);
    VECTOR_EACH (App, member, &app->daemon->apps) {
        if (!app_is_within(member, app))
            continue;
        if (!app_is_suspended(member))
            lift_pin(member);
        member->pass_wanted = true;
        if (member->source)
            source_fetch_now(member->source);
        else
            prune_reconsider(member);
    }
}

void app_pin(App *app, const char *commit, const char *reason) {
    text_replace(&app->record.pinned_revision, commit);
    text_replace(&app->record.pinned_over, source_commit(app->source));
    text_replace(&app->record.pin_reason, reason);
    app->pass_wanted = true;
    wake(app);
}

void app_follow_source(App *app) {
    const char *commit = source_commit(app->source);
    if (app->record.pinned_revision && commit && !text_equal(commit, app->record.pinned_over))
        lift_pin(app);
}

const char *app_previous_revision(const App *app, Arena *arena) {
    Vector syncs = store_syncs(app->daemon->store, arena, app->record.name);
    const char *current = app->record.revision;
    /* After a rollback, "previous" counts from where that revision was first synced. */
    bool has_passed_current = !app->record.pinned_revision;
    VECTOR_EACH (const SyncRecord, sync, &syncs) {
        if (!text_equal(sync->outcome, "Synced"))
            continue;
        if (text_equal(sync->revision, current))
            has_passed_current = true;
        else if (has_passed_current)
            return sync->revision;
    }
    return nullptr;
}

void app_set_suspended(App *app, bool suspended) {
    app->record.suspended = suspended;
    VECTOR_EACH (App, member, &app->daemon->apps) {
        if (!app_is_within(member, app))
            continue;
        app_stop_work(member);
        member->pass_wanted = true;
    }
    if (!suspended)
        wake(app);
    daemon_review(app->daemon);
}

void app_confirm_prune(App *app) {
    AUTO_VECTOR Vector stale = claims_in_standing(app, STANDING_STALE);
    VECTOR_EACH (Claim, claim, &stale) {
        if (!(claim->finding_types & FINDING_BIT(FINDING_HELD_PRUNE)))
            continue;
        claim->record.flags |= OBJECT_PRUNE_CONFIRMED | OBJECT_PRUNE_INSISTED;
        if (app->cluster)
            claim_save(claim);
        else
            claim_forget(claim);
    }
    prune_reconsider(app);
    wake(app);
}

void app_adopt(App *app) {
    MAP_EACH (slot, &app->claims) {
        Claim *claim = slot->value;
        claim->adopting = claim->finding_types & FINDING_BIT(FINDING_LEFTOVER);
        if (claim->adopting)
            claim_doubt(claim);
    }
    wake(app);
}
