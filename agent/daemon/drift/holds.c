#include "agent/daemon/drift/holds.h"

#include <stdlib.h>
#include <sys/param.h>
#include <time.h>

#include "agent/system/log.h"
#include "transform/base/text.h"
#include "transform/tree/path.h"

enum {
    TAKEBACKS_TO_WIN = 3
};
#define CONTEST_WINDOW (10 * MINUTES)
#define CONTEST_TRUCE HOURS

typedef struct {
    char *path;
    uint64_t at;
} Takeback;

static Error *named_nodes(Claim *claim, Arena *arena, const Node *object, const char *text,
                          Vector *out_nodes) {
    Path path;
    TRY(error_as(path_parse(arena, text, 0, &path), ERROR_USAGE));
    path_find(arena, object, &path, out_nodes);
    if (out_nodes->count > 0 && path.count > 0)
        return nullptr;
    Error *error = error_new(ERROR_USAGE, "the app %s declares no \"%s\" in %s",
                             claim->app->record.name, text, object_label(arena, &claim->record.id));
    return error_hint(error, "`syncctl blame` lists the leaves that it declares.");
}

Error *holds_check_path(Claim *claim, const char *path) {
    AUTO_ARENA Arena arena = {};
    Node *object = nullptr;
    Vector nodes = {};
    TRY(claim_tree(claim, &arena, &object));
    return named_nodes(claim, &arena, object, path, &nodes);
}

bool hold_is_on(Claim *claim, const Hold *hold, const char *path) {
    if (text_equal(hold->record.path, path))
        return true;
    AUTO_ARENA Arena arena = {};
    Node *object = nullptr;
    Vector held = {};
    Vector named = {};
    AUTO_ERROR Error *error = claim_tree(claim, &arena, &object);
    if (!error)
        error = named_nodes(claim, &arena, object, hold->record.path, &held);
    if (!error)
        error = named_nodes(claim, &arena, object, path, &named);
    VECTOR_EACH (const Node, node, &held)
        if (!vector_contains(&named, node))
            return false;
    return !error;
}

static void free_hold(Hold *hold) {
    free((char *)hold->record.path);
    free((char *)hold->record.contestant);
    free(hold);
}

void holds_end(Claim *claim, Hold *hold) {
    store_delete_hold(claim->app->daemon->store, claim->record.row, hold->record.path);
    vector_remove(&claim->holds, hold);
    free_hold(hold);
    claim->app->changed = true;
    claim_doubt(claim);
    daemon_review(claim->app->daemon);
}

/* Ends the holds that are due, and waits for the next. */
static void expire_holds(void *context) {
    App *app = context;
    uint64_t now = monotonic_now();
    uint64_t next = UINT64_MAX;
    MAP_EACH (slot, &app->claims) {
        Claim *claim = slot->value;
        for (size_t i = claim->holds.count; i-- > 0;) {
            Hold *hold = claim->holds.items[i];
            if (hold->record.ends <= now)
                holds_end(claim, hold);
            else
                next = MIN(next, hold->record.ends);
        }
    }
    if (next != UINT64_MAX)
        timer_start(&app->hold_timer, next - now, expire_holds, app);
}

/* Only across a reboot does the wall clock count, and then it can only shorten a hold. */
static uint64_t end_of(const HoldRecord *record) {
    if (record->boot && text_equal(record->boot, boot_id()))
        return record->ends;
    int64_t left = MAX(0, MIN(record->until - time(nullptr), record->seconds));
    return monotonic_now() + (uint64_t)left * SECONDS;
}

static Hold *keep_hold(Claim *claim, const HoldRecord *record) {
    Hold *hold = NEW(Hold);
    hold->record = *record;
    hold->record.path = must_strdup(record->path);
    hold->record.contestant = must_strdup(record->contestant);
    hold->record.boot = boot_id();
    hold->record.ends = end_of(record);
    vector_push(nullptr, &claim->holds, hold);
    timer_start(&claim->app->hold_timer, 0, expire_holds, claim->app);
    return hold;
}

const Hold *holds_put(Claim *claim, const HoldRecord *record) {
    Hold *hold = keep_hold(claim, record);
    VECTOR_EACH (Hold, earlier, &claim->holds) {
        if (earlier != hold && text_equal(earlier->record.path, hold->record.path)) {
            holds_end(claim, earlier);
            break;
        }
    }
    store_save_hold(claim->app->daemon->store, claim->record.row, &hold->record);
    claim->app->changed = true;
    daemon_review(claim->app->daemon);
    return hold;
}

/* Forgets the takebacks before `oldest`, and those of `path` if that is not nullptr. */
static void forget_takebacks(Claim *claim, uint64_t oldest, const char *path) {
    for (size_t i = claim->takebacks.count; i-- > 0;) {
        Takeback *takeback = claim->takebacks.items[i];
        if (takeback->at >= oldest && !text_equal(takeback->path, path))
            continue;
        vector_remove(&claim->takebacks, takeback);
        free(takeback->path);
        free(takeback);
    }
}

bool holds_count_takeback(Claim *claim, const char *path, const char *manager, uint64_t sent_hash) {
    uint64_t now = monotonic_now();
    forget_takebacks(claim, now > CONTEST_WINDOW ? now - CONTEST_WINDOW : 0, nullptr);
    Takeback *latest = NEW(Takeback);
    *latest = (Takeback){must_strdup(path), now};
    vector_push(nullptr, &claim->takebacks, latest);
    unsigned count = 0;
    VECTOR_EACH (const Takeback, takeback, &claim->takebacks)
        count += text_equal(takeback->path, path);
    if (count < TAKEBACKS_TO_WIN)
        return false;

    forget_takebacks(claim, 0, path);
    int64_t seconds = CONTEST_TRUCE / SECONDS;
    holds_put(claim, &(HoldRecord){.path = path,
                                   .contestant = manager,
                                   .sent_hash = sent_hash,
                                   .seconds = seconds,
                                   .until = time(nullptr) + seconds});
    log_warning(claim->app->record.name, "leaving %s of %s %s to %s, which keeps taking it back",
                path, claim->record.id.kind, claim->record.id.name, manager);
    return true;
}

static void load_hold(void *context, const ObjectId *id, const HoldRecord *record) {
    const App *app = context;
    AUTO_ARENA Arena arena = {};
    Claim *claim = map_get(&app->claims, object_key(&arena, id));
    if (claim)
        keep_hold(claim, record);
}

void holds_load(App *app) {
    store_each_hold(app->daemon->store, app->record.name, load_hold, app);
}

void holds_free(Claim *claim) {
    VECTOR_EACH (Hold, hold, &claim->holds)
        free_hold(hold);
    vector_clear(&claim->holds);
    forget_takebacks(claim, UINT64_MAX, nullptr);
    vector_clear(&claim->takebacks);
}
