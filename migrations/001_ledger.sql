-- Times are Unix seconds. They are shown to people and decide nothing but the expiry of holds.

CREATE TABLE settings (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE sources (
    name TEXT PRIMARY KEY,
    identity TEXT NOT NULL,         -- A digest of the address and ref that gave `revision`.
    revision TEXT NOT NULL          -- The last commit accepted.
) WITHOUT ROWID;

CREATE TABLE apps (
    name TEXT PRIMARY KEY,
    parent TEXT,
    source TEXT,
    cluster TEXT NOT NULL,
    is_mapping INTEGER NOT NULL,
    keeps_target INTEGER NOT NULL,  -- Once this mapping is removed, its target stays as it is ...
    forces_removal INTEGER NOT NULL, -- ... or only if the target cannot be reached.
    state TEXT NOT NULL,
    message TEXT NOT NULL,
    health TEXT,
    objects INTEGER NOT NULL,
    revision TEXT,                  -- What is enforced.
    attempted_revision TEXT,
    healthy_revision TEXT,          -- The last one that ended well.
    pinned_revision TEXT,           -- A rollback's target, which lasts while the source ...
    pinned_over TEXT,               -- ... stays at this commit.
    pin_reason TEXT,                -- Why a rollback was automatic.
    suspended INTEGER NOT NULL,
    surveyed INTEGER NOT NULL,      -- The cluster was searched for objects of a lost ledger.
    changed_at INTEGER NOT NULL,
    synced_at INTEGER NOT NULL
) WITHOUT ROWID;

-- The inventory: one row for each object in which an app declares leaves.
CREATE TABLE objects (
    id INTEGER PRIMARY KEY,
    app TEXT NOT NULL,
    api_group TEXT NOT NULL,
    version TEXT NOT NULL,
    kind TEXT NOT NULL,
    namespace TEXT NOT NULL,
    name TEXT NOT NULL,
    uid TEXT,
    standing INTEGER NOT NULL,      -- See store/objects.h for these three.
    tenure INTEGER NOT NULL,
    flags INTEGER NOT NULL,
    revision TEXT,                  -- The commit that first sent it.
    digest INTEGER NOT NULL,        -- Of the body; keyed if that has secrets.
    origins_digest INTEGER NOT NULL,
    fingerprint INTEGER NOT NULL,   -- Of the live metadata, when last compared.
    schema_mark INTEGER NOT NULL    -- Of the CRD that dropped some of its leaves.
);
CREATE INDEX objects_by_name ON objects (name);

-- The leaves of an object are packed into one row, so that a commit writes few pages.
CREATE TABLE leaves (
    object INTEGER PRIMARY KEY REFERENCES objects ON DELETE CASCADE,
    body TEXT NOT NULL,             -- JSON, with a keyed hash in place of each secret.
    origins BLOB NOT NULL,          -- transform/tree/origins.h
    sheet BLOB NOT NULL             -- store/sheet.h
);

CREATE TABLE leaf_changes (
    id INTEGER PRIMARY KEY,
    object INTEGER NOT NULL REFERENCES objects ON DELETE CASCADE,
    path TEXT NOT NULL,
    revision TEXT,                  -- The commit that changed it, or ...
    manager TEXT,                   -- ... who overwrote it in the cluster.
    value TEXT,
    at INTEGER NOT NULL
);
CREATE INDEX leaf_changes_by_object ON leaf_changes (object, path);

CREATE TABLE findings (
    app TEXT NOT NULL,
    object INTEGER NOT NULL,        -- 0 for the app as a whole.
    position INTEGER NOT NULL,
    type TEXT NOT NULL,
    label TEXT,
    path TEXT,
    message TEXT NOT NULL,
    file TEXT,
    line INTEGER NOT NULL,
    PRIMARY KEY (app, object, position)
) WITHOUT ROWID;

-- Leaves that keep their live value for a while.
CREATE TABLE holds (
    object INTEGER NOT NULL REFERENCES objects ON DELETE CASCADE,
    path TEXT NOT NULL,
    contestant TEXT,                -- The controller that won it; NULL for `syncctl hold`.
    sent_hash INTEGER NOT NULL,     -- A contest ends when git's value is no longer this.
    seconds INTEGER NOT NULL,
    until INTEGER NOT NULL,
    boot TEXT,                      -- While the machine has not restarted since this boot, ...
    ends INTEGER NOT NULL,          -- ... this monotonic instant decides, and not `until`.
    PRIMARY KEY (object, path)
) WITHOUT ROWID;

-- ConfigMaps and Secrets that a workload has ceased to name, and that its old pods may still use.
CREATE TABLE former_uses (
    name TEXT NOT NULL,
    workload INTEGER NOT NULL REFERENCES objects ON DELETE CASCADE,
    PRIMARY KEY (workload, name)
) WITHOUT ROWID;
CREATE INDEX former_uses_by_name ON former_uses (name);

-- What kubectl accepts for a kind, so that names resolve while the cluster is away.
CREATE TABLE kind_names (
    name TEXT NOT NULL,
    api_group TEXT NOT NULL,
    kind TEXT NOT NULL,
    PRIMARY KEY (name, api_group, kind)
) WITHOUT ROWID;

CREATE TABLE history (
    id INTEGER PRIMARY KEY,
    app TEXT NOT NULL,
    revision TEXT NOT NULL,
    subject TEXT NOT NULL,
    outcome TEXT NOT NULL,
    message TEXT NOT NULL,
    created INTEGER NOT NULL,
    changed INTEGER NOT NULL,
    deleted INTEGER NOT NULL,
    milliseconds INTEGER NOT NULL,
    at INTEGER NOT NULL
);
CREATE INDEX history_by_app ON history (app, id);

-- Notifications that their receiver has not taken yet.
CREATE TABLE outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    receiver TEXT NOT NULL,
    body TEXT NOT NULL
);
