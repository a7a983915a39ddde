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
