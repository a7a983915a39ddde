-- Times are milliseconds since 1970, and documents are JSON text.

CREATE TABLE runs (
    id       TEXT PRIMARY KEY,
    kind     TEXT NOT NULL,
    target   TEXT NOT NULL,
    state    TEXT NOT NULL,
    started  BIGINT NOT NULL,
    finished BIGINT,
    summary  TEXT NOT NULL
);

CREATE INDEX runs_by_start ON runs (started);

CREATE TABLE transcripts (
    run      TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    position INTEGER NOT NULL,
    subject  TEXT NOT NULL,
    result   TEXT NOT NULL,
    tools    TEXT NOT NULL,
    messages TEXT NOT NULL,
    PRIMARY KEY (run, position)
);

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

-- A survey is what one run found in one project or on one host. Its counts
-- repeat its findings, so that lists and trends read no finding.

CREATE TABLE surveys (
    id          TEXT PRIMARY KEY,
    run         TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    kind        TEXT NOT NULL,
    subject     TEXT NOT NULL,
    taken       BIGINT NOT NULL,
    whole       INTEGER NOT NULL,
    exploitable INTEGER NOT NULL,
    undecided   INTEGER NOT NULL,
    pending     INTEGER NOT NULL,
    closed      INTEGER NOT NULL,
    unchecked   INTEGER NOT NULL
);

CREATE INDEX surveys_by_run ON surveys (run);
CREATE INDEX surveys_by_subject ON surveys (subject, kind, whole, taken, id);

CREATE VIEW current_surveys AS
SELECT * FROM surveys s
WHERE whole = 1 AND NOT EXISTS (
    SELECT 1 FROM surveys later
    WHERE later.subject = s.subject AND later.kind = s.kind AND later.whole = 1 AND (later.taken, later.id) > (s.taken, s.id)
);

CREATE TABLE findings (
    survey   TEXT NOT NULL REFERENCES surveys (id) ON DELETE CASCADE,
    position INTEGER NOT NULL,
    standing TEXT NOT NULL,
    severity TEXT NOT NULL,
    kev      INTEGER NOT NULL,
    urgency  INTEGER NOT NULL,
    flaw     TEXT NOT NULL,
    package  TEXT NOT NULL,
    version  TEXT NOT NULL,
    summary  TEXT NOT NULL,
    PRIMARY KEY (survey, position)
);

-- Ids are in upper case, and include the finding's own.
CREATE TABLE finding_ids (
    survey   TEXT NOT NULL REFERENCES surveys (id) ON DELETE CASCADE,
    position INTEGER NOT NULL,
    id       TEXT NOT NULL,
    PRIMARY KEY (survey, position, id)
);

CREATE INDEX findings_by_id ON finding_ids (id);

-- Kept apart, so that a search does not page through call paths.
CREATE TABLE finding_details (
    survey   TEXT NOT NULL REFERENCES surveys (id) ON DELETE CASCADE,
    position INTEGER NOT NULL,
    body     TEXT NOT NULL,
    PRIMARY KEY (survey, position)
);
