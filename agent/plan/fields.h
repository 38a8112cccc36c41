/* fields.h: pairs what an app declares with the live object. A field is the unit that the server
 * gives an owner: a leaf, or a list or map that it treats as one value. */
#pragma once

#include "agent/plan/live.h"

typedef struct {
    const char *path;
    Node *wanted;
    Place *live;       /* nullptr if it is absent. */
    bool is_kept_zero; /* Absent, yet owned: the server omits this zero value. */
    bool is_item_key;  /* It names its item in a keyed list. */
    /* If it is absent: the outermost declared node that is, and the live place that lacks it. */
    const Node *absent_part;
    Place *absent_from;
} Field;

typedef struct {
    Vector fields;    /* Field, without identity and nulls. */
    Vector reordered; /* Field: the keyed lists whose declared items stand in another order. */
} Fields;

/* Marks the live places as declared, and their nodes as secret where the declared ones are. */
Fields fields_pair(Live *live, Node *wanted, bool skips_status);
/* Sets `in_last_applied` on what kubectl's annotation names. Returns false if there is none. */
bool fields_mark_last_applied(Live *live);
bool place_is_item_key(const Place *place);
