/* views.h: the human form of each document, for view_print(). syncd and syncctl share them.
 * A view reads whatever it is given: a missing field shows as empty. */
#pragma once

#include "agent/view/page.h"

/* Documents of store/status.h and store/blame.h. */
View view_status;
/* The same without the line that says whether syncd runs, for the end of a sync. */
View view_apps;
View view_history;
View view_blame;

/* Documents of agent/daemon/control/protocol.h. */
View view_diff;
View view_holds;
View view_released_holds;
View view_held_prunes;
View view_leftovers;

/* The document of agent/fleet/summary.h. */
View view_fleet;
/* One check of agent/ctl/checklist.h. */
View view_check;

/* What decides exit statuses. */
bool status_is_synced(const Node *status);
/* An app differs, or could not be compared. */
bool diff_has_differences(const Node *diff);
