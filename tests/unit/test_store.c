#include <stdlib.h>

#include "agent/system/file.h"
#include "store/apps.h"
#include "store/findings.h"
#include "store/holds.h"
#include "store/lock.h"
#include "store/sheet.h"
#include "store/status.h"
#include "tests/support/unit.h"

typedef struct {
    char folder[32];
    Store *store;
    Arena arena;
} Fixture;

static int set_up(void **state) {
    Fixture *fixture = *state = NEW(Fixture);
    *fixture = (Fixture){.folder = "/tmp/syncd-test-XXXXXX"};
    assert_non_null(mkdtemp(fixture->folder));
    assert_succeeds(store_open(fixture->folder, STORE_WRITE, &fixture->store));
    return 0;
}

static int tear_down(void **state) {
    Fixture *fixture = *state;
    store_close(fixture->store);
    assert_succeeds(folder_remove(fixture->folder));
    arena_free(&fixture->arena);
    free(fixture);
    return 0;
}

#define STORE_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

static void assert_stored_setting(const Fixture *fixture, const char *expected) {
    AUTO_STORE Store *reader = nullptr;
    assert_succeeds(store_open(fixture->folder, STORE_READ, &reader));
    AUTO_FREE char *value = store_setting(reader, "name");
    assert_string_equal(value ? value : "absent", expected);
}

static void test_only_a_commit_to_the_real_ledger_is_seen(void **state) {
    Fixture *fixture = *state;
    store_set_setting(fixture->store, "name", "'); DROP TABLE settings; --");
    assert_stored_setting(fixture, "absent");
    assert_succeeds(store_commit(fixture->store));

    AUTO_STORE Store *scratch = nullptr;
    assert_succeeds(store_open(fixture->folder, STORE_SCRATCH, &scratch));
    store_set_setting(scratch, "name", "a dry run");
    assert_succeeds(store_commit(scratch));
    store_set_setting(fixture->store, "name", "never committed");
    store_close(TAKE(fixture->store));
    assert_stored_setting(fixture, "'); DROP TABLE settings; --");
}

static void test_a_failed_write_spoils_its_whole_transaction(void **state) {
    Fixture *fixture = *state;
    store_set_setting(fixture->store, "name", "before");
    store_save_hold(fixture->store, 404, &(HoldRecord){.path = "of no object"});
    store_set_setting(fixture->store, "name", "after");
    assert_fails(store_commit(fixture->store), ERROR_SYSTEM, "FOREIGN KEY");
    assert_stored_setting(fixture, "absent");
}

static void count(void *context) {
    ++*(int *)context;
}

static void test_saving_what_is_stored_writes_nothing(void **state) {
    Store *store = ((Fixture *)*state)->store;
    AppRecord app = {.name = "shop", .cluster = "local"};
    int transactions = 0;
    store_on_dirty(store, count, &transactions);
    for (int round = 0; round < 2; round++) {
        store_save_app(store, &app);
        store_set_setting(store, "name", "value");
        store_add_kind_name(store, "apps", "Deployment", "deploy");
        assert_succeeds(store_commit(store));
    }
    assert_int_equal(transactions, 1);
}

static int64_t save_deployment(Store *store, const char *namespace, const char *name) {
    ObjectRecord record = {.id = {"apps", "Deployment", namespace, name},
                           .version = "v1",
                           .digest = UINT64_MAX,
                           .standing = STANDING_ENFORCED};
    store_save_object(store, "shop", &record);
    return record.row;
}

static void list_label(void *context, [[maybe_unused]] const char *app,
                       const ObjectRecord *record) {
    AUTO_ARENA Arena arena = {};
    assert_int_equal(record->digest, UINT64_MAX);
    buffer_append_text(context, object_label(&arena, &record->id));
}

static void test_objects_are_named_as_kubectl_allows(void **state) {
    static const char *const spellings[] = {"Deployment/web", "DEPLOY/web", "deployment.apps/web",
                                            "deploy.v1.apps/web", "deploy/shop/web"};
    Store *store = ((Fixture *)*state)->store;
    store_add_kind_name(store, "apps", "Deployment", "deploy");
    save_deployment(store, "shop", "web");
    save_deployment(store, "lab", "web");
    for (size_t i = 0; i < ARRAY_LENGTH(spellings); i++) {
        AUTO_BUFFER Buffer found = {};
        assert_succeeds(
            store_find_objects(store, spellings[i], "shop", nullptr, list_label, &found));
        assert_string_equal(buffer_text(&found), "Deployment/shop/web");
    }

    static const struct {
        const char *typed;
        ErrorKind kind;
        const char *message;
    } refusals[] = {
        {"deploy/web", ERROR_USAGE, "several namespaces"},
        {"web", ERROR_USAGE, "KIND/NAME"},
        {"deploy/webb", ERROR_NOT_FOUND, "Did you mean Deployment/"},
        {"deploy.batch/web", ERROR_NOT_FOUND, "no app has"},
        {"deploy/w%", ERROR_NOT_FOUND, "no app has"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(refusals); i++)
        assert_fails(
            store_find_objects(store, refusals[i].typed, nullptr, nullptr, list_label, nullptr),
            refusals[i].kind, refusals[i].message);
}

/* SQLite gives the next object the same row. */
static void test_a_deleted_object_leaves_nothing_behind(void **state) {
    Fixture *fixture = *state;
    Store *store = fixture->store;
    int64_t row = save_deployment(store, "shop", "web");
    Vector findings = {};
    vector_push(&fixture->arena, &findings, &(Finding){.type = FINDING_DRIFT, .message = "m"});
    store_replace_findings(store, "shop", row, &findings);
    store_save_leaves(store, row, &(Leaves){.body = {"{}", 2}});
    store_add_leaf_change(store, row, &(LeafChange){.path = "a", .revision = "r"});
    Leaves leaves;
    assert_true(store_leaves(store, &fixture->arena, row, &leaves));

    store_delete_object(store, "shop", row);
    assert_false(store_leaves(store, &fixture->arena, row, &leaves));
    assert_int_equal(store_leaf_changes(store, &fixture->arena, row).count, 0);
    assert_int_equal(store_findings(store, &fixture->arena, "shop", row).count, 0);
    assert_succeeds(store_commit(store));
}

static void test_history_is_bounded_and_repeats_no_failure(void **state) {
    Fixture *fixture = *state;
    int64_t row = save_deployment(fixture->store, "shop", "web");
    SyncRecord sync = {.revision = "r", .subject = "", .outcome = "Synced", .message = ""};
    for (sync.at = 1; sync.at <= 150; sync.at++) {
        store_add_sync(fixture->store, "shop", &sync);
        store_add_leaf_change(fixture->store, row, &(LeafChange){.path = "a", .revision = "r"});
        store_add_leaf_change(fixture->store, row, &(LeafChange){.path = "a", .manager = "m"});
    }
    sync.outcome = "Failed";
    store_add_sync(fixture->store, "shop", &sync);
    store_add_sync(fixture->store, "shop", &sync);

    Vector syncs = store_syncs(fixture->store, &fixture->arena, "shop");
    assert_int_equal(syncs.count, 100);
    assert_string_equal(((SyncRecord *)syncs.items[0])->outcome, "Failed");
    assert_int_equal(((SyncRecord *)syncs.items[1])->at, 150);
    assert_int_equal(store_leaf_changes(fixture->store, &fixture->arena, row).count, 20);
}

static void test_an_app_is_found_by_its_last_part_and_brings_its_children(void **state) {
    Fixture *fixture = *state;
    AppRecord apps[] = {{.name = "fleet"},
                        {.name = "fleet/a/web", .parent = "fleet"},
                        {.name = "fleet/b/web", .parent = "fleet"},
                        {.name = "fleet/b/db", .parent = "fleet/b/web"},
                        {.name = "other"}};
    for (size_t i = 0; i < ARRAY_LENGTH(apps); i++) {
        apps[i].cluster = "local";
        store_save_app(fixture->store, &apps[i]);
    }
    const char *name = nullptr;
    assert_succeeds(store_resolve_app(fixture->store, &fixture->arena, "db", &name));
    assert_string_equal(name, "fleet/b/db");
    assert_fails(store_resolve_app(fixture->store, &fixture->arena, "web", &name), ERROR_USAGE,
                 "could be");
    Node *status = nullptr;
    assert_succeeds(store_status(fixture->store, &fixture->arena, "fleet", true, &status));
    assert_int_equal(node_count(node_find(status, "apps")), 4);
}

static void test_one_holder_of_the_lock(void **state) {
    const char *folder = ((Fixture *)*state)->folder;
    int first = -1;
    int second = -1;
    assert_succeeds(state_lock_take(folder, &first));
    assert_true(state_lock_is_held(folder));
    assert_fails(state_lock_take(folder, &second), ERROR_INVALID, "already running");
    close_descriptor(&first);
    assert_false(state_lock_is_held(folder));
}

static void test_a_sheet_survives_packing(void **state) {
    static const FieldRecord records[] = {
        {"spec.args", 1, 1, FIELD_OWNED, ""},
        {"spec.argument", UINT64_MAX, 0, 0, ""},
        {"spec.replicas", 2, 3, FIELD_WITHHELD, "kubectl\nan-operator"},
    };
    AUTO_BUFFER Buffer sheet = {};
    for (size_t i = 0; i < ARRAY_LENGTH(records); i++)
        sheet_append(&sheet, i > 0 ? records[i - 1].path : "", &records[i]);
    Map unpacked = sheet_unpack(&((Fixture *)*state)->arena, buffer_bytes(&sheet));
    for (size_t i = 0; i < ARRAY_LENGTH(records); i++) {
        const FieldRecord *record = sheet_find_enclosing(&unpacked, records[i].path);
        assert_int_equal(record->sent, records[i].sent);
        assert_int_equal(record->accepted, records[i].accepted);
        assert_int_equal(record->flags, records[i].flags);
        assert_string_equal(record->other_managers, records[i].other_managers);
    }
    assert_string_equal(sheet_find_enclosing(&unpacked, "spec.args.1")->path, "spec.args");
    assert_null(sheet_find_enclosing(&unpacked, "spec.arg"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORE_TEST(test_only_a_commit_to_the_real_ledger_is_seen),
        STORE_TEST(test_a_failed_write_spoils_its_whole_transaction),
        STORE_TEST(test_saving_what_is_stored_writes_nothing),
        STORE_TEST(test_objects_are_named_as_kubectl_allows),
        STORE_TEST(test_a_deleted_object_leaves_nothing_behind),
        STORE_TEST(test_history_is_bounded_and_repeats_no_failure),
        STORE_TEST(test_an_app_is_found_by_its_last_part_and_brings_its_children),
        STORE_TEST(test_one_holder_of_the_lock),
        STORE_TEST(test_a_sheet_survives_packing),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
