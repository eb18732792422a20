-- docs/server/storage.md explains this layout. Times are UTC text, as in 2030-01-31T23:59:59.999Z.
-- Ids sort by the time at which they were made.

CREATE TABLE users (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL UNIQUE COLLATE NOCASE,
    password_hash TEXT,
    admin INTEGER NOT NULL,
    created TEXT NOT NULL
) STRICT;

CREATE TABLE tokens (
    id TEXT PRIMARY KEY,
    user TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    name TEXT NOT NULL,
    secret_hash TEXT NOT NULL UNIQUE,
    read_only INTEGER NOT NULL,
    created TEXT NOT NULL,
    expires TEXT -- set for a sign-in only
) STRICT;
CREATE INDEX tokens_by_user ON tokens (user);

-- A blob is written while `staged`, and is `kept` from the transaction that first refers to it.
CREATE TABLE blobs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    bytes INTEGER NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('staged', 'kept', 'dead'))
) STRICT;
CREATE INDEX blobs_by_state ON blobs (state);

CREATE TABLE chunks (
    blob INTEGER NOT NULL REFERENCES blobs,
    start INTEGER NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (blob, start)
) STRICT;

-- In files, datasets and jobs, `bytes` is what the row counts against its owner's storage.
CREATE TABLE files (
    id TEXT PRIMARY KEY,
    owner TEXT NOT NULL REFERENCES users,
    name TEXT NOT NULL,
    created TEXT NOT NULL,
    bytes INTEGER NOT NULL,
    content INTEGER NOT NULL REFERENCES blobs
) STRICT;
CREATE INDEX files_by_owner ON files (owner, bytes);
CREATE INDEX files_by_content ON files (content);

CREATE TABLE datasets (
    id TEXT PRIMARY KEY,
    owner TEXT NOT NULL REFERENCES users,
    name TEXT NOT NULL,
    created TEXT NOT NULL,
    everyone INTEGER NOT NULL DEFAULT 0,
    bytes INTEGER NOT NULL,
    study INTEGER NOT NULL REFERENCES blobs,
    summary TEXT NOT NULL, -- JSON: the facts that a list shows
    details TEXT NOT NULL -- JSON: all facts, the notices and the spec
) STRICT;
CREATE INDEX datasets_by_owner ON datasets (owner, bytes);
CREATE INDEX datasets_by_study ON datasets (study);

CREATE TABLE shares (
    dataset TEXT NOT NULL REFERENCES datasets ON DELETE CASCADE,
    user TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    PRIMARY KEY (dataset, user)
) STRICT, WITHOUT ROWID;

CREATE TABLE jobs (
    id TEXT PRIMARY KEY,
    owner TEXT NOT NULL REFERENCES users,
    type TEXT NOT NULL,
    status TEXT NOT NULL
        CHECK (status IN ('queued', 'running', 'succeeded', 'failed', 'cancelled')),
    progress REAL NOT NULL DEFAULT 0, -- written when the job ends
    dataset TEXT, -- the one to show; job_datasets has them all
    created TEXT NOT NULL,
    started TEXT,
    finished TEXT,
    cost_operations REAL NOT NULL,
    cost_bytes REAL NOT NULL,
    crashes INTEGER NOT NULL DEFAULT 0, -- how often the server died while this job ran
    bytes INTEGER NOT NULL,
    result INTEGER REFERENCES blobs,
    state INTEGER REFERENCES blobs,
    error TEXT, -- JSON: a problem document
    spec TEXT NOT NULL -- JSON
) STRICT;
CREATE INDEX jobs_by_owner ON jobs (owner, bytes);
CREATE INDEX jobs_unfinished ON jobs (owner) WHERE finished IS NULL;
CREATE INDEX jobs_by_result ON jobs (result);
CREATE INDEX jobs_by_state ON jobs (state);

CREATE TABLE job_datasets (
    job TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
    dataset TEXT NOT NULL REFERENCES datasets,
    PRIMARY KEY (job, dataset)
) STRICT, WITHOUT ROWID;
CREATE INDEX job_datasets_by_dataset ON job_datasets (dataset);

-- A file is used by the datasets made from it, and by unfinished imports.
CREATE TABLE file_uses (
    file TEXT NOT NULL REFERENCES files,
    dataset TEXT REFERENCES datasets ON DELETE CASCADE,
    job TEXT REFERENCES jobs ON DELETE CASCADE,
    CHECK ((dataset IS NULL) <> (job IS NULL))
) STRICT;
CREATE INDEX file_uses_by_file ON file_uses (file);
CREATE INDEX file_uses_by_dataset ON file_uses (dataset);
CREATE INDEX file_uses_by_job ON file_uses (job);

CREATE TABLE idempotency_keys (
    user TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    key TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    made TEXT NOT NULL, -- the id of what the request made
    created TEXT NOT NULL,
    PRIMARY KEY (user, key)
) STRICT, WITHOUT ROWID;

CREATE TRIGGER file_removed AFTER DELETE ON files BEGIN
    UPDATE blobs SET state = 'dead' WHERE id = old.content;
END;

CREATE TRIGGER dataset_removed AFTER DELETE ON datasets BEGIN
    UPDATE blobs SET state = 'dead' WHERE id = old.study;
END;

CREATE TRIGGER job_removed AFTER DELETE ON jobs BEGIN
    UPDATE blobs SET state = 'dead' WHERE id IN (old.result, old.state);
END;

CREATE TRIGGER job_ended AFTER UPDATE OF finished ON jobs BEGIN
    DELETE FROM file_uses WHERE job = new.id;
END;
