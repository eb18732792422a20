-- A share now covers one version of a study, and neither its uploads nor its earlier versions
-- unless the owner chooses them. Of what was shared before, the latest version stays so.
ALTER TABLE datasets ADD COLUMN shares_files INTEGER NOT NULL DEFAULT 0;
ALTER TABLE datasets ADD COLUMN shares_earlier INTEGER NOT NULL DEFAULT 0;
DELETE FROM shares WHERE dataset NOT IN (SELECT max(id) FROM datasets GROUP BY family);
UPDATE datasets SET everyone = 0 WHERE id NOT IN (SELECT max(id) FROM datasets GROUP BY family);

-- A job that read uploads quotes them, and so is shared only with them.
ALTER TABLE jobs ADD COLUMN reads_files INTEGER NOT NULL DEFAULT 0;
UPDATE jobs SET reads_files = 1 WHERE type = 'import';

-- An inherited job passed to its dataset's owner unasked, and counts against none of their limits.
ALTER TABLE jobs ADD COLUMN inherited INTEGER NOT NULL DEFAULT 0;
UPDATE jobs SET inherited = 1
WHERE dataset IS NOT NULL AND author <> (SELECT name FROM users WHERE id = jobs.owner);
DROP INDEX jobs_by_owner;
CREATE INDEX jobs_by_owner ON jobs (owner, dormant, inherited, bytes);

-- Companions now lead one way, from a table of abundances to what was tried with it.
DELETE FROM file_companions WHERE file NOT IN (
    SELECT ifnull(details ->> '$.spec.abundance', '') FROM datasets
    UNION SELECT ifnull(spec ->> 'abundance', '') FROM jobs WHERE type = 'import'
);

-- Outdated selections are no longer run again on request. What they had stored themselves stays.
UPDATE jobs SET bytes = bytes - (SELECT sum(bytes) FROM blobs WHERE id IN (refit_result, refit_state))
WHERE refit_result IS NOT NULL;
UPDATE blobs SET state = 'dead'
WHERE id IN (SELECT refit_result FROM jobs UNION SELECT refit_state FROM jobs);
DROP TRIGGER job_removed;
DROP INDEX jobs_by_refit_result;
DROP INDEX jobs_by_refit_state;
ALTER TABLE jobs DROP COLUMN refit_result;
ALTER TABLE jobs DROP COLUMN refit_state;
CREATE TRIGGER job_removed AFTER DELETE ON jobs BEGIN
    UPDATE blobs SET state = 'dead' WHERE id IN (old.result, old.state);
END;

-- An erratum says what is known to be wrong with a stored result. Version 0.1.0 made those that
-- are `outdated`, and the plans whose spec has no `design`.
ALTER TABLE jobs ADD COLUMN erratum TEXT;

UPDATE jobs SET erratum = CASE
    WHEN outdated THEN
        'Version 0.1.0 made this result. It can be wrong where visits were unevenly spaced, even'
        || ' in the direction of a change.'
    WHEN type = 'power' AND spec -> 'design' IS NULL THEN
        'Version 0.1.0 made this plan. It simulated larger changes and less noise than it said,'
        || ' and so asks for far too few subjects.'
    WHEN type IN ('select', 'sensitivity', 'counterfactual', 'community') THEN
        'Version 0.2.0 made this result. Its headline fold changes were too large by about a'
        || ' third. With a crossover, doses, a factorial design, several arms, clusters or visits'
        || ' on each subject''s own days, it could also give false findings or miss true ones.'
    WHEN type = 'network' THEN
        'Version 0.2.0 made this network. The chances of its links are too high, most of all with'
        || ' few subjects or many taxa. Its list of selected links still holds its error rate.'
END
WHERE status = 'succeeded';

-- Without `times`, a plan's visits were one unit of the pilot's time apart. The pilot's own are
-- judged by its span and its samples per subject.
UPDATE jobs SET erratum =
    'Version 0.2.0 made this plan. It put the visits one unit of time apart, whatever the gaps in'
    || ' the pilot, and so can ask for the wrong number of subjects.'
WHERE status = 'succeeded' AND type = 'power' AND erratum IS NULL AND spec -> 'times' IS NULL
AND (
    SELECT ((details ->> '$.time.max') - (details ->> '$.time.min'))
        / (1.0 * (details ->> 'num_samples') / (details ->> 'num_subjects') - 1)
    FROM datasets WHERE id = jobs.spec ->> 'pilot'
) NOT BETWEEN 0.67 AND 1.5;

UPDATE jobs SET outdated = 1 WHERE finished IS NULL;
