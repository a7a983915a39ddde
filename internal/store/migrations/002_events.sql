-- A run that changes its targets keeps what it takes to resume or revert it.

CREATE TABLE recipes (
    run      TEXT PRIMARY KEY REFERENCES runs (id) ON DELETE CASCADE,
    spec     TEXT NOT NULL,
    options  TEXT NOT NULL,
    settings TEXT NOT NULL
);

CREATE TABLE targets (
    run      TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    position INTEGER NOT NULL,
    name     TEXT NOT NULL,
    PRIMARY KEY (run, name)
);

CREATE INDEX targets_by_name ON targets (name);

CREATE TABLE events (
    run    TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    target TEXT NOT NULL,
    seq    INTEGER NOT NULL,
    time   BIGINT NOT NULL,
    kind   TEXT NOT NULL,
    body   TEXT NOT NULL,
    PRIMARY KEY (run, target, seq)
);
