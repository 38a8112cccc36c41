/* holds.h: leaves that keep their live value for a while, on request or after a contest. */
#pragma once

#include "agent/daemon/claim.h"

typedef struct {
    HoldRecord record; /* The hold owns its strings. */
} Hold;

/* `path` is as the user typed it. ERROR_USAGE if it names nothing that the app declares. */
[[nodiscard]] Error *holds_check_path(Claim *claim, const char *path);
/* Adds or renews a hold. `contestant` is nullptr for `syncctl hold`. */
const Hold *holds_put(Claim *claim, const HoldRecord *record);
/* Whether a hold is on the leaves that `path` names, however each is spelt. */
bool hold_is_on(Claim *claim, const Hold *hold, const char *path);
/* Frees the hold; git's value comes back. */
void holds_end(Claim *claim, Hold *hold);

/* Counts that a controller took a leaf back. Returns true if it has now won the leaf. */
bool holds_count_takeback(Claim *claim, const char *path, const char *manager, uint64_t sent_hash);
void holds_load(App *app);
void holds_free(Claim *claim);
