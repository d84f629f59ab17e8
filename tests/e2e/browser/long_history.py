"""Plants a year of one series: steady, but for three dips, a wrong result and a new library."""

import time

from pages import QUICK

COUNT = 100_000
DIPS = {12_345: 2.0, 50_001: 1.1, 99_990: 1.5}  # by result id: how many times as long it took
WRONG = 33_333
UPGRADE = 70_000
STEP_MS = 300_000


def plant(daemon):
    """Copies one real result, in an empty database, and returns it."""
    (first,) = daemon.run(**QUICK, n=64, variant="openblas")["results"]
    start = int(time.time() * 1000) - COUNT * STEP_MS
    with daemon.stopped_database() as database:
        database.execute("UPDATE results SET at = ?1, watermark = ?1", [start])
        upgraded = database.execute(
            "INSERT INTO software (versions)"
            " SELECT json_set(versions, '$.library', 'OpenBLAS 9.9') FROM software"
        ).lastrowid
        database.executemany(
            "INSERT INTO results (id, job, peers, series, setup, software, at, watermark, status,"
            "  flags, seconds, gflops, gbps, document, samples)"
            " SELECT ?1, job, ?1, series, setup, coalesce(?2, software), ?3, ?3, ?4, 0,"
            "  seconds * ?5, gflops / ?5, gbps / ?5, document, x'' FROM results WHERE id = 1",
            (
                (
                    number,
                    upgraded if number >= UPGRADE else None,
                    start + number * STEP_MS,
                    2 if number == WRONG else 0,
                    None if number == WRONG else DIPS.get(number, 1 + number * 7919 % 101 / 1e4),
                )
                for number in range(2, COUNT + 1)
            ),
        )
    return first
