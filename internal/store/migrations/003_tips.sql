-- Tips outlive the runs that taught them. A tip's body never changes, and a
-- duplicate only points at its original, so that writers cannot undo each other.

CREATE TABLE tips (
    id          TEXT PRIMARY KEY,
    body        TEXT NOT NULL,
    created     BIGINT NOT NULL,
    merged_into TEXT NOT NULL DEFAULT '',
    retired     BIGINT,
    reason      TEXT NOT NULL DEFAULT ''
);

CREATE TABLE tip_uses (
    tip        TEXT NOT NULL REFERENCES tips (id) ON DELETE CASCADE,
    attempt    TEXT NOT NULL,
    category   TEXT NOT NULL,
    worth      DOUBLE PRECISION NOT NULL,
    confidence DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (tip, attempt)
);
