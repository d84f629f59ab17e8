-- Times are milliseconds since 1970, UTC. Ids that the API shows are never used twice.

CREATE TABLE identity (id TEXT NOT NULL) STRICT;
INSERT INTO identity VALUES (lower(hex(randomblob(16))));

CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL) STRICT, WITHOUT ROWID;

CREATE TABLE devices (
    uuid TEXT PRIMARY KEY,
    present INTEGER NOT NULL,
    seen_at INTEGER NOT NULL,
    document TEXT NOT NULL
) STRICT;

-- Each GPU's latest. It stands alone, so that its job can be pruned.
CREATE TABLE verdicts (
    device TEXT PRIMARY KEY,
    status INTEGER NOT NULL, -- ok, unknown, degraded, failed
    reason TEXT NOT NULL,
    at INTEGER NOT NULL,
    job INTEGER NOT NULL,
    driver_version TEXT NOT NULL,
    checks TEXT NOT NULL, -- this and the next: JSON, as the API shows it
    readings TEXT NOT NULL
) STRICT;

CREATE TABLE baselines (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    series INTEGER NOT NULL,
    name TEXT NOT NULL,
    fixed_at INTEGER, -- NULL, with the next three, while it has too few runs
    seconds REAL,
    gflops REAL,
    gbps REAL,
    act INTEGER, -- shared by those retired together; NULL, with the next three, until then
    retired_at INTEGER,
    retired_after INTEGER, -- the newest result at the time
    note TEXT
) STRICT;
CREATE INDEX baselines_by_series ON baselines (series);
CREATE UNIQUE INDEX baselines_in_force ON baselines (series) WHERE act IS NULL;

-- Copies, since the results may be pruned before there are five.
CREATE TABLE baseline_runs (
    baseline INTEGER NOT NULL,
    result INTEGER NOT NULL,
    seconds REAL NOT NULL,
    gflops REAL,
    gbps REAL,
    sm_clock_mhz REAL,
    PRIMARY KEY (baseline, result)
) STRICT, WITHOUT ROWID;

CREATE TABLE holds (
    name TEXT PRIMARY KEY,
    devices TEXT, -- a JSON array of UUIDs; NULL: all
    created_at INTEGER NOT NULL,
    expires_at INTEGER
) STRICT;

CREATE TABLE jobs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    state INTEGER NOT NULL DEFAULT 0, -- queued, running, done, failed, cancelled
    cancel_asked INTEGER NOT NULL DEFAULT 0,
    paused INTEGER NOT NULL DEFAULT 0, -- running, but not in the worker's hands
    urgent INTEGER NOT NULL DEFAULT 0,
    merge_key INTEGER NOT NULL DEFAULT 0,
    submitted_at INTEGER NOT NULL,
    started_at INTEGER,
    ended_at INTEGER,
    total INTEGER NOT NULL,
    ok INTEGER NOT NULL DEFAULT 0,
    skipped INTEGER NOT NULL DEFAULT 0,
    wrong INTEGER NOT NULL DEFAULT 0,
    error INTEGER NOT NULL DEFAULT 0,
    error_code TEXT,
    error_detail TEXT,
    summary_text TEXT,
    outline TEXT NOT NULL
) STRICT;
CREATE INDEX jobs_by_state ON jobs (state);
CREATE INDEX jobs_in_turn ON jobs (urgent DESC, id) WHERE state = 0 OR state = 1 AND paused;

-- A job has several if requests were merged into it.
CREATE TABLE idempotency_keys (
    key TEXT PRIMARY KEY,
    job INTEGER NOT NULL,
    request TEXT -- NULL: the job's own
) STRICT;
CREATE INDEX idempotency_keys_by_job ON idempotency_keys (job);

-- Apart from `jobs`, whose rows are rewritten with every result and read by every list.
CREATE TABLE job_texts (id INTEGER PRIMARY KEY, request TEXT NOT NULL, summary TEXT) STRICT;

CREATE TABLE series (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    workload TEXT NOT NULL,
    variant TEXT NOT NULL,
    device TEXT NOT NULL, -- '' for a GPU variant with no GPU
    method INTEGER NOT NULL,
    params TEXT NOT NULL,
    count INTEGER NOT NULL DEFAULT 0,
    latest INTEGER, -- its newest result; NULL if only a baseline keeps it
    software INTEGER, -- that of its newest `ok` result; NULL if it has had none
    UNIQUE (workload, variant, device, method, params)
) STRICT;
CREATE INDEX series_by_latest ON series (latest) WHERE software IS NOT NULL;

-- A series with the parameters that do not name it, such as the seed. Filters are resolved to
-- setups first, so their cost follows the number of setups and not the number of results.
CREATE TABLE setups (
    id INTEGER PRIMARY KEY,
    series INTEGER NOT NULL,
    params TEXT NOT NULL,
    UNIQUE (series, params)
) STRICT;
CREATE TABLE setup_params (
    name TEXT NOT NULL,
    value ANY NOT NULL,
    setup INTEGER NOT NULL,
    PRIMARY KEY (name, value, setup)
) STRICT, WITHOUT ROWID;

-- The versions of drivers and libraries, whose changes are the marks on a history.
CREATE TABLE software (id INTEGER PRIMARY KEY, versions TEXT NOT NULL UNIQUE) STRICT;

CREATE TABLE results (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    job INTEGER NOT NULL,
    peers INTEGER NOT NULL, -- within a job, equal for results that did the same work
    series INTEGER NOT NULL,
    setup INTEGER NOT NULL,
    software INTEGER NOT NULL,
    at INTEGER NOT NULL,
    watermark INTEGER NOT NULL, -- the latest `at` so far: it follows the id if the clock does not
    status INTEGER NOT NULL, -- ok, skipped, wrong, error
    flags INTEGER NOT NULL,
    seconds REAL,
    gflops REAL,
    gbps REAL,
    speedup TEXT,
    document TEXT NOT NULL, -- the rest, as the API shows it
    samples BLOB NOT NULL -- doubles, in the machine's byte order
) STRICT;
CREATE INDEX results_by_job ON results (job);
CREATE INDEX results_by_peers ON results (job, peers);
-- It holds all of a history's points, so that they are read from few pages.
CREATE INDEX results_by_series ON results (
    series, id, status, seconds, job, at, flags, gflops, gbps);
CREATE INDEX results_by_setup ON results (setup);
CREATE INDEX results_by_setup_and_status ON results (setup, status);
CREATE INDEX results_by_status ON results (status);
CREATE INDEX results_by_watermark ON results (watermark);

-- Each row sums up 32 results of a series that were not skipped, by their ids; its last row, fewer.
CREATE TABLE stretches (
    series INTEGER NOT NULL,
    first INTEGER NOT NULL,
    last INTEGER NOT NULL,
    count INTEGER NOT NULL,
    failed INTEGER,
    slowest INTEGER,
    fastest INTEGER,
    slowest_seconds REAL,
    fastest_seconds REAL,
    PRIMARY KEY (series, first)
) STRICT, WITHOUT ROWID;

CREATE TABLE marks (
    series INTEGER NOT NULL,
    result INTEGER NOT NULL,
    at INTEGER NOT NULL,
    software_before INTEGER NOT NULL,
    software_after INTEGER NOT NULL,
    PRIMARY KEY (series, result)
) STRICT, WITHOUT ROWID;

CREATE TABLE headlines (
    device TEXT NOT NULL,
    label TEXT NOT NULL,
    sustained INTEGER NOT NULL,
    rate_kind INTEGER NOT NULL, -- flops, bytes
    best REAL NOT NULL, -- the highest rate that the series has had
    series INTEGER NOT NULL,
    result INTEGER NOT NULL,
    PRIMARY KEY (device, label, sustained)
) STRICT, WITHOUT ROWID;

CREATE TRIGGER setup_added AFTER INSERT ON setups BEGIN
    INSERT INTO setup_params SELECT key, value, new.id FROM json_each(new.params);
END;

CREATE TRIGGER setup_deleted AFTER DELETE ON setups BEGIN
    DELETE FROM setup_params
    WHERE setup = old.id AND (name, value) IN (SELECT key, value FROM json_each(old.params));
END;

-- Totals, which pruning does not lower.
CREATE TABLE tallies (
    kind INTEGER NOT NULL, -- jobs by state, results by status
    value INTEGER NOT NULL,
    count INTEGER NOT NULL,
    PRIMARY KEY (kind, value)
) STRICT, WITHOUT ROWID;

CREATE TRIGGER job_ended AFTER UPDATE OF ended_at ON jobs WHEN old.ended_at IS NULL BEGIN
    INSERT INTO tallies VALUES (0, new.state, 1) ON CONFLICT DO UPDATE SET count = count + 1;
END;

CREATE TRIGGER result_added AFTER INSERT ON results BEGIN
    INSERT INTO tallies VALUES (1, new.status, 1) ON CONFLICT DO UPDATE SET count = count + 1;
    INSERT INTO marks SELECT id, new.id, new.at, software, new.software FROM series
    WHERE id = new.series AND new.status = 0 AND software != new.software;
    UPDATE series SET
        count = count + 1, latest = new.id, software = iif(new.status = 0, new.software, software)
    WHERE id = new.series;
END;

CREATE TRIGGER stretch_extended AFTER INSERT ON results WHEN new.status != 1 BEGIN
    INSERT INTO stretches VALUES (
        new.series,
        coalesce((SELECT iif(count < 32, first, NULL) FROM stretches WHERE series = new.series
                  ORDER BY first DESC LIMIT 1), new.id),
        new.id, 1, iif(new.status, new.id, NULL),
        iif(new.status, NULL, new.id), iif(new.status, NULL, new.id), new.seconds, new.seconds)
    ON CONFLICT DO UPDATE SET
        last = new.id, count = count + 1, failed = coalesce(failed, excluded.failed),
        slowest = iif(slowest IS NULL OR new.seconds > slowest_seconds, excluded.slowest, slowest),
        fastest = iif(fastest IS NULL OR new.seconds < fastest_seconds, excluded.fastest, fastest),
        slowest_seconds =
            iif(slowest IS NULL OR new.seconds > slowest_seconds, new.seconds, slowest_seconds),
        fastest_seconds =
            iif(fastest IS NULL OR new.seconds < fastest_seconds, new.seconds, fastest_seconds);
END;

-- An urgent job runs out of turn, so results are not always deleted oldest first. The stretches
-- always begin after the newest that has gone.
CREATE TRIGGER result_deleted AFTER DELETE ON results BEGIN
    UPDATE series SET
        count = count - 1, latest = (SELECT max(id) FROM results WHERE series = old.series)
    WHERE id = old.series;
    DELETE FROM series
    WHERE id = old.series AND count = 0
        AND NOT EXISTS (SELECT 1 FROM baselines WHERE series = old.series);
    DELETE FROM setups
    WHERE id = old.setup AND NOT EXISTS (SELECT 1 FROM results WHERE setup = old.setup);
    DELETE FROM stretches WHERE series = old.series AND first <= old.id;
    DELETE FROM marks WHERE series = old.series AND result = old.id;
    DELETE FROM headlines WHERE result = old.id;
END;

CREATE TRIGGER job_deleted AFTER DELETE ON jobs BEGIN
    DELETE FROM job_texts WHERE id = old.id;
    DELETE FROM idempotency_keys WHERE job = old.id;
    DELETE FROM results WHERE job = old.id;
END;
