#include "agent/daemon/state_folder.h"

#include <stdlib.h>
#include <string.h>

#include "agent/daemon/drift/holds.h"
#include "agent/system/file.h"
#include "agent/system/log.h"
#include "store/lock.h"
#include "transform/base/text.h"

/* A lost key costs one more apply of each object that has secrets. */
static Error *load_key(Daemon *daemon) {
    AUTO_FREE char *path = must_format("%s/hash.key", daemon->config->state_dir);
    SecretKey *key = &daemon->key;
    AUTO_BUFFER Buffer stored = {};
    AUTO_ERROR Error *error = file_read(path, sizeof key->bytes, &stored);
    if (!error && stored.length == sizeof key->bytes) {
        memcpy(key->bytes, stored.data, sizeof key->bytes);
        return nullptr;
    }
    arc4random_buf(key->bytes, sizeof key->bytes);
    return daemon->dry ? nullptr : file_replace(path, key->bytes, sizeof key->bytes, 0600);
}

static Error *open_ledger(Daemon *daemon) {
    const char *folder = daemon->config->state_dir;
    bool is_damaged = daemon->fault && daemon->fault->kind == ERROR_CORRUPT;
    AUTO_ERROR Error *error =
        is_damaged ? error_copy(daemon->fault) : store_open(folder, STORE_WRITE, &daemon->store);
    if (!error || error->kind != ERROR_CORRUPT)
        return TAKE(error);
    log_error(nullptr, "%s\n  It is set aside as state.db.corrupt, and rebuilt from the cluster.",
              error->message);
    TRY(store_set_aside(folder));
    return store_open(folder, STORE_WRITE, &daemon->store);
}

Error *state_folder_open(Daemon *daemon) {
    const char *folder = daemon->config->state_dir;
    if (daemon->dry) {
        TRY(store_open(folder, STORE_SCRATCH, &daemon->store));
        return load_key(daemon);
    }
    TRY(folder_make(folder, 0750));
    if (daemon->lock < 0)
        TRY(state_lock_take(folder, &daemon->lock));
    TRY(open_ledger(daemon));
    return load_key(daemon);
}

static void load_app(void *context, AppRecord *record) {
    Daemon *daemon = context;
    App *app = app_new(daemon, record);
    app->cluster = daemon_cluster(daemon, record->cluster);
}

static void load_claim(void *context, const char *app_name, const ObjectRecord *record) {
    App *app = daemon_app(context, app_name);
    if (!app)
        return;
    Claim *claim = claim_new(app, record);
    claim->inherited = true;
    claim->is_newcomer = record->standing == STANDING_INTENDED ||
                         (text_equal(record->revision, app->record.attempted_revision) &&
                          !text_equal(record->revision, app->record.revision));
}

static void load_findings(App *app) {
    Store *store = app->daemon->store;
    AUTO_ARENA Arena arena = {};
    Vector own = store_findings(store, &arena, app->record.name, FINDINGS_OF_APP);
    app->findings_digest = findings_digest(&own);
    if (store_findings(store, &arena, app->record.name, FINDINGS_OF_EVERYTHING).count == own.count)
        return;
    MAP_EACH (slot, &app->claims) {
        Claim *claim = slot->value;
        Vector findings = store_findings(store, &arena, app->record.name, claim->record.row);
        claim->findings_digest = findings_digest(&findings);
        claim->finding_types = (uint16_t)findings_types(&findings);
    }
}

Error *state_folder_load(Daemon *daemon) {
    store_each_app(daemon->store, load_app, daemon);
    store_each_object(daemon->store, load_claim, daemon);
    VECTOR_EACH (App, app, &daemon->apps) {
        load_findings(app);
        holds_load(app);
    }
    return store_failure(daemon->store);
}
