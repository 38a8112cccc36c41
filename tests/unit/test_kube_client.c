/* The parts of the Kubernetes client that do no I/O. */
#include <string.h>

#include "agent/kube/catalog.h"
#include "agent/kube/queue.h"
#include "agent/kube/request.h"
#include "agent/kube/stream.h"
#include "agent/system/timer.h"
#include "tests/support/unit.h"

static const KubeKind roles = {"rbac.authorization.k8s.io/v1", .plural = "roles",
                               .namespaced = true};

static void test_a_path_addresses_exactly_one_object([[maybe_unused]] void **state) {
    AUTO_ARENA Arena arena = {};
    KubeWrite write = {.manager = "syncd/a&b", .body = "{}", .force = true, .dry_run = true};
    assert_string_equal(kube_apply_request(&arena, &(KubeRef){&roles, "n", "a b?#"}, &write).path,
                        "/apis/rbac.authorization.k8s.io/v1/namespaces/n/roles/a%20b%3F%23"
                        "?fieldValidation=Strict&fieldManager=syncd%2Fa%26b&force=true&dryRun=All");
    const KubeRef refused[] = {
        {&roles, "n", ""}, {&roles, "n", ".."}, {&roles, "n", "a/status"}, {&roles, "", "a"}};
    for (size_t i = 0; i < ARRAY_LENGTH(refused); i++)
        assert_null(kube_delete_request(&arena, &refused[i], &(KubeDelete){}).path);
}

enum {
    TICKETS = 100
};

typedef struct {
    Queue queue;
    Ticket tickets[TICKETS];
    size_t used;
} Line;

static void add_tickets(Line *line, size_t count, const void *group) {
    while (count-- > 0)
        queue_add(&line->queue, &line->tickets[line->used++], group, false);
}

static size_t send_all(Line *line) {
    size_t count = 0;
    while (queue_next(&line->queue))
        count++;
    return count;
}

static void clear_line(Line *line) {
    for (size_t i = 0; i < line->used; i++)
        queue_remove(&line->queue, &line->tickets[i]);
    assert_int_equal(line->queue.lane_count, 0);
}

static void test_a_hanging_group_holds_up_no_other([[maybe_unused]] void **state) {
    Line line = {};
    queue_init(&line.queue);
    add_tickets(&line, 50, "slow");
    assert_int_equal(send_all(&line), 16);
    add_tickets(&line, 20, "quick");
    add_tickets(&line, 1, &queue_urgent_group);
    assert_ptr_equal(queue_next(&line.queue), &line.tickets[70]);
    assert_ptr_equal(queue_next(&line.queue), &line.tickets[50]);
    assert_int_equal(send_all(&line), 4);
    clear_line(&line);
}

static void test_the_window_follows_the_server([[maybe_unused]] void **state) {
    Line line = {};
    queue_init(&line.queue);
    add_tickets(&line, TICKETS, nullptr);
    for (int i = 0; i < 40; i++)
        queue_note_answer(&line.queue, 100 * MILLISECONDS, false);
    assert_int_equal(send_all(&line), 32);
    for (int i = 0; i < 32; i++)
        queue_note_answer(&line.queue, 100 * MILLISECONDS, true);
    assert_int_equal((int)line.queue.window, 16); /* One burst of 429s halves it once. */
    for (int i = 0; i < 40; i++)
        queue_note_answer(&line.queue, 2 * SECONDS, false);
    assert_int_equal((int)line.queue.window, 2);
    clear_line(&line);
}

static void test_a_stream_may_be_cut_anywhere([[maybe_unused]] void **state) {
    static const char text[] =
        "{\"type\":\"ADDED\",\"object\":{\"metadata\":{\"name\":\"a\"}}}\r\n\n"
        "{\"type\":\"BOOKMARK\",\"object\":{\"metadata\":{}}}\n"
        "{\"type\":\"ERROR\",\"object\":{\"metadata\":{},\"code\":410}}\n"
        "<html>\n{\"type\":";
    for (size_t piece = 1; piece < sizeof text; piece++) {
        AUTO_ARENA Arena arena = {};
        AUTO_BUFFER Buffer seen = {};
        WatchStream stream = {};
        for (size_t at = 0; at < strlen(text); at += piece) {
            assert_true(watch_stream_feed(&stream, text + at, strnlen(text + at, piece)));
            for (StreamItem item; (item = watch_stream_next(&stream, &arena)).type;) {
                const char *fault = item.fault == KUBE_EXPIRED ? "expired" : "malformed";
                buffer_format(&seen, "%s;",
                              item.error ? fault : NODE_TEXT(item.object, "metadata", "name"));
                error_free(item.error);
            }
        }
        assert_string_equal(buffer_text(&seen), "a;;expired;malformed;");
        watch_stream_clear(&stream);
    }
}

#define WIDGET "{resource: widgets, responseKind: {kind: Widget}, scope: Namespaced, verbs: [list]}"
#define GROUP(versions) "[{metadata: {name: g.io}, versions: [" versions "]}]"

static void test_the_catalog_across_updates([[maybe_unused]] void **state) {
    AUTO_ARENA Arena arena = {};
    Catalog catalog = {};
    catalog_update(&catalog,
                   tree_of(&arena, GROUP("{version: v2}, {version: v1, resources: [" WIDGET
                                         "]}, {version: v0, resources: [" WIDGET "]}")));
    const KubeKind *kind = catalog_find(&catalog, "g.io/v1", "Widget");
    assert_ptr_equal(catalog_find_preferred(&catalog, "g.io", "Widget"), kind);
    assert_true(kind->namespaced && kind->verbs == KUBE_VERB_LIST && !kind->has_status);

    catalog_update(&catalog, tree_of(&arena, GROUP("{version: v1, freshness: Stale}")));
    assert_true(catalog_is_partial(&catalog, "g.io") && !catalog_is_partial(&catalog, "apps"));
    assert_ptr_equal(catalog_find(&catalog, "g.io/v1", "Widget"), kind);
    assert_null(catalog_find(&catalog, "g.io/v0", "Widget"));

    catalog_update(&catalog,
                   tree_of(&arena, GROUP("{version: v1, resources: [{name: widgets/status, kind: "
                                         "Widget}, {name: widgets, kind: Widget}]}")));
    assert_ptr_equal(catalog_find(&catalog, "g.io/v1", "Widget"), kind);
    assert_true(kind->has_status && !kind->namespaced && !catalog_is_partial(&catalog, nullptr));
    catalog_clear(&catalog);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_path_addresses_exactly_one_object),
        cmocka_unit_test(test_a_hanging_group_holds_up_no_other),
        cmocka_unit_test(test_the_window_follows_the_server),
        cmocka_unit_test(test_a_stream_may_be_cut_anywhere),
        cmocka_unit_test(test_the_catalog_across_updates),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
