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
