-- A dataset and its revisions are a family, named by the first one's id. Lists show the latest.
ALTER TABLE datasets ADD COLUMN family TEXT NOT NULL DEFAULT '';
ALTER TABLE datasets ADD COLUMN revises TEXT REFERENCES datasets ON DELETE SET NULL;
UPDATE datasets SET family = id;
CREATE INDEX datasets_by_family ON datasets (family, id);
CREATE INDEX datasets_by_revised ON datasets (revises);

-- The name of who submitted a job. Its owner can change, and its author can be removed.
ALTER TABLE jobs ADD COLUMN author TEXT NOT NULL DEFAULT '';
UPDATE jobs SET author = (SELECT name FROM users WHERE id = jobs.owner);

-- A job is dormant while nobody sees all of its datasets, and then counts against no storage.
ALTER TABLE jobs ADD COLUMN dormant INTEGER NOT NULL DEFAULT 0;
DROP INDEX jobs_by_owner;
CREATE INDEX jobs_by_owner ON jobs (owner, dormant, bytes);

-- An outdated job has a spec that must be checked again before it runs, or a result that an
-- earlier method made. The first request to revise such a result runs it again, into `refit_*`.
ALTER TABLE jobs ADD COLUMN outdated INTEGER NOT NULL DEFAULT 0;
ALTER TABLE jobs ADD COLUMN refit_result INTEGER REFERENCES blobs;
ALTER TABLE jobs ADD COLUMN refit_state INTEGER REFERENCES blobs;
UPDATE jobs SET outdated = 1
WHERE finished IS NULL OR type IN ('select', 'sensitivity', 'counterfactual');
CREATE INDEX jobs_by_refit_result ON jobs (refit_result);
CREATE INDEX jobs_by_refit_state ON jobs (refit_state);

DROP TRIGGER job_removed;
CREATE TRIGGER job_removed AFTER DELETE ON jobs BEGIN
    UPDATE blobs SET state = 'dead'
    WHERE id IN (old.result, old.state, old.refit_result, old.refit_state);
END;

-- Uploads that one import named together, so that those replaced since go with the study.
CREATE TABLE file_companions (
    file TEXT NOT NULL REFERENCES files ON DELETE CASCADE,
    companion TEXT NOT NULL REFERENCES files ON DELETE CASCADE,
    PRIMARY KEY (file, companion)
) STRICT, WITHOUT ROWID;
CREATE INDEX file_companions_by_companion ON file_companions (companion);

WITH named (job, file) AS MATERIALIZED (
    SELECT j.id, f.id FROM jobs j, json_each(j.spec) e JOIN files f ON f.id = e.atom
    WHERE j.type = 'import' AND f.owner = j.owner
)
INSERT OR IGNORE INTO file_companions
SELECT a.file, b.file FROM named a JOIN named b USING (job) WHERE a.file <> b.file;
