#include "agent/daemon/claim.h"

#include <stdlib.h>
#include <string.h>

#include "agent/daemon/cluster.h"
#include "agent/daemon/drift/holds.h"
#include "agent/daemon/errand/errand.h"
#include "transform/base/text.h"

char *object_key(Arena *arena, const ObjectId *id) {
    return arena_format(arena, "%s/%s/%s/%s", id->group, id->kind, id->namespace, id->name);
}

static void replace(const char **slot, const char *text) {
    if (!text_equal(*slot, text))
        text_replace((char **)slot, text);
}

/* One allocation holds the key, then the four parts of the identity. */
static void copy_identity(Claim *claim, const ObjectId *id) {
    const char *parts[] = {id->group, id->kind, id->namespace, id->name};
    const char **copies[] = {&claim->record.id.group, &claim->record.id.kind,
                             &claim->record.id.namespace, &claim->record.id.name};
    AUTO_ARENA Arena arena = {};
    const char *key = object_key(&arena, id);
    claim->key = must_calloc(2, strlen(key) + 1);
    char *next = stpcpy(claim->key, key) + 1;
    for (size_t i = 0; i < ARRAY_LENGTH(parts); i++) {
        *copies[i] = next;
        next = stpcpy(next, parts[i]) + 1;
    }
}

Claim *claim_new(App *app, const ObjectRecord *record) {
    Claim *claim = NEW(Claim);
    claim->app = app;
    claim->record = *record;
    claim->record.version = must_strdup(record->version);
    claim->record.uid = must_strdup(record->uid);
    claim->record.revision = must_strdup(record->revision);
    copy_identity(claim, &record->id);
    map_put(nullptr, &app->claims, claim->key, claim);
    claim_link(claim);
    return claim;
}

void claim_save(Claim *claim) {
    claim->unsaved = false;
    store_save_object(claim->app->daemon->store, claim->app->record.name, &claim->record);
}

void claim_set_uid(Claim *claim, const char *uid) {
    replace(&claim->record.uid, uid);
}

void claim_set_version(Claim *claim, const char *version) {
    replace(&claim->record.version, version);
}

void claim_set_revision(Claim *claim, const char *revision) {
    replace(&claim->record.revision, revision);
}

void claim_link(Claim *claim) {
    Cluster *cluster = claim->app->cluster;
    if (!cluster)
        return;
    claim->next = map_get(&cluster->claims, claim->key);
    map_put(nullptr, &cluster->claims, claim->key, claim);
}

void claim_unlink(Claim *claim) {
    Cluster *cluster = claim->app->cluster;
    if (!cluster)
        return;
    Claim *first = map_remove(&cluster->claims, claim->key);
    for (Claim **link = &first; *link; link = &(*link)->next) {
        if (*link == claim) {
            *link = TAKE(claim->next);
            break;
        }
    }
    if (first)
        map_put(nullptr, &cluster->claims, first->key, first);
}

void claim_free(Claim *claim) {
    errand_cancel(claim->errand);
    if (claim->doubted)
        vector_remove(&claim->app->doubted, claim);
    claim_unlink(claim);
    map_remove(&claim->app->claims, claim->key);
    holds_free(claim);
    free((char *)claim->record.version);
    free((char *)claim->record.uid);
    free((char *)claim->record.revision);
    free(claim->secret_body);
    free(claim->key);
    free(claim);
}

void claim_forget(Claim *claim) {
    App *app = claim->app;
    store_delete_object(app->daemon->store, app->record.name, claim->record.row);
    app->changed |= claim->finding_types != 0;
    claim_free(claim);
}

Claim *claims_on_object(const Claim *claim) {
    const Cluster *cluster = claim->app->cluster;
    return cluster ? map_get(&cluster->claims, claim->key) : nullptr;
}

Vector claims_in_standing(const App *app, Standing standing) {
    Vector claims = {};
    MAP_EACH (slot, &app->claims) {
        const Claim *claim = slot->value;
        if (claim->record.standing == standing)
            vector_push(nullptr, &claims, claim);
    }
    return claims;
}

KubeRef claim_ref(const Claim *claim) {
    const ObjectId *id = &claim->record.id;
    return (KubeRef){cluster_kind(claim->app->cluster, id, claim->record.version), id->namespace,
                     id->name};
}

uint64_t claim_fingerprint(const Claim *claim, const Node *object) {
    bool has_secrets = claim->record.flags & OBJECT_HAS_SECRETS;
    return live_fingerprint(has_secrets ? &claim->app->daemon->key : nullptr, object);
}

void claim_set_findings(Claim *claim, const Vector *findings) {
    uint64_t digest = findings_digest(findings);
    if (digest == claim->findings_digest)
        return;
    App *app = claim->app;
    uint16_t types = (uint16_t)findings_types(findings);
    if ((types ^ claim->finding_types) & FINDING_BIT(FINDING_DROPPED) && app->cluster)
        app->cluster->watches_outdated = true;
    claim->findings_digest = digest;
    claim->finding_types = types;
    store_replace_findings(app->daemon->store, app->record.name, claim->record.row, findings);
    app->changed = true;
    daemon_review(app->daemon);
}

void claim_set_finding(Claim *claim, FindingType type, const char *message) {
    AUTO_ARENA Arena arena = {};
    Finding finding = {type, object_label(&arena, &claim->record.id), .message = message};
    Vector findings = {};
    if (message)
        vector_push(&arena, &findings, &finding);
    claim_set_findings(claim, &findings);
}

void claim_doubt(Claim *claim) {
    if (claim->doubted || claim->record.standing != STANDING_ENFORCED)
        return;
    claim->doubted = true;
    vector_push(nullptr, &claim->app->doubted, claim);
    daemon_review(claim->app->daemon);
}

Error *claim_tree(const Claim *claim, Arena *arena, Node **out_object) {
    Leaves leaves;
    if (!store_leaves(claim->app->daemon->store, arena, claim->record.row, &leaves))
        return error_new(ERROR_NOT_FOUND, "the ledger has no leaves of %s",
                         object_label(arena, &claim->record.id));
    return manifest_tree(arena, leaves.body, leaves.origins, out_object);
}

bool claim_has_withdrawn(void *context, const char *manager) {
    for (const Claim *other = context; other; other = other->next)
        if (text_equal(other->app->manager, manager))
            return other->record.standing == STANDING_STALE ||
                   other->record.standing == STANDING_ABANDONED;
    return false;
}
