-- A large summary is written a chunk at a time, so that no transaction is long. Its
-- `job_texts.summary` is then ''.
CREATE TABLE summary_chunks (
    job INTEGER NOT NULL,
    offset_bytes INTEGER NOT NULL,
    bytes BLOB NOT NULL,
    UNIQUE (job, offset_bytes)
) STRICT;

CREATE TRIGGER summary_chunks_deleted AFTER DELETE ON jobs BEGIN
    DELETE FROM summary_chunks WHERE job = old.id;
END;

-- After a wrong clock, `ended_at` and `at` do not increase with the id.
CREATE INDEX jobs_by_end ON jobs (ended_at);
CREATE INDEX results_before_watermark ON results (series, id, at) WHERE at < watermark;

-- Within the boot in which it was put, a hold expires by the time since boot.
ALTER TABLE holds ADD COLUMN boot_id TEXT;
ALTER TABLE holds ADD COLUMN expires_at_uptime INTEGER;
