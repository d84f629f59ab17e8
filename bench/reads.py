"""How fast the API reads from a million results. It needs wrk, and 3 GB in the temporary folder."""

import http.client
import json
import re
import shutil
import sqlite3
import subprocess
import tempfile
import time
from array import array
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from figure import Figure, tenfold
from service import Json, NotMeasured, Service, serve

RESULTS = 1_000_000
REQUESTS = 300
SPEC = {"workload": "gemm", "max_seconds": 0.002}
BOTH = ["cpu_loop", "openblas"]
MODELS = [
    {**SPEC, "n": list(range(1, 251)), "dtype": ["f32", "f64"], "variant": BOTH},
    {**SPEC, "n": 2, "k": 3, "seed": list(range(1, 10_001)), "variant": "cpu_loop"},
    {**SPEC, "n": [1, 2, 3, 4, 5], "variant": BOTH},
]
MODEL_RESULTS = 11_010
LONG_JOB = {"workload": "gemm", "n": 128, "variant": "cpu_loop", "seed": list(range(1, 20_001))}
MONTH_AGO = time.strftime("%Y-%m-%d", time.gmtime(time.time() - 30 * 86400))
PAGES = {
    "100 items": [
        "jobs",
        "jobs?before=5000&state=done",
        "jobs?state=failed",
        "results",
        "results?before=50000",
        "results?job=2",
        "results?series=1&before=500000",
        "results?status=wrong",
        f"results?since={MONTH_AGO}&after=0",
        "results?workload=gemm",
        "results?workload=fft",
        "results?device=cpu&after=500000",
        "results?variant=openblas&n=64&dtype=f64",
        "results?dtype=f32&inputs=signed&status=ok",
        "results?dtype=f64&status=error",
        "results?seed=5000",
        "results?variant=cpu_loop&k=3&after=11000",
        "series",
        "series?dtype=f32&variant=openblas",
    ],
    "1,000 items": [
        "jobs?limit=1000",
        "results?limit=1000",
        "results?workload=gemm&limit=1000",
        "series?limit=1000",
    ],
    "history": [
        "series/1/history",
        f"series/1/history?since={MONTH_AGO}",
        "series/2/history",
        "series/1/history?points=2000",
    ],
}
LOADS = {"a result": "results/500000", "a job of ten results": "jobs/9", "health": "health"}


def multiply_results(database: sqlite3.Connection) -> None:
    """Copies the models into jobs of ten, over a year. Series 1 gets three in ten of them."""
    start, first = int(time.time() * 1000) - RESULTS * 30_000, MODEL_RESULTS + 1
    samples = array("d", (1e-3 / (18 + i / 97) for i in range(30))).tobytes().hex()
    database.executescript(f"""
        PRAGMA cache_size = -500000;
        PRAGMA journal_mode = OFF;
        UPDATE results SET at = {start}, watermark = {start};
        CREATE TEMP TABLE model AS SELECT * FROM results WHERE job = 1;
        CREATE INDEX model_by_id ON model (id);
        CREATE TEMP TABLE numbers AS WITH RECURSIVE up(i) AS
            (SELECT {first} UNION ALL SELECT i + 1 FROM up WHERE i < {RESULTS}) SELECT i FROM up;
        INSERT INTO jobs (state, submitted_at, started_at, ended_at, total, ok, summary_text,
                          outline)
        SELECT state, submitted_at, started_at, ended_at, total, ok, summary_text, outline
        FROM numbers, jobs WHERE i % 10 = 0 AND id = 3;
        INSERT INTO job_texts SELECT jobs.id, request, summary FROM jobs, job_texts
        WHERE jobs.id > 3 AND job_texts.id = 3;
        INSERT INTO results SELECT i, 4 + (i - {first}) / 10, peers, series, setup, software,
            at + i * 30000, at + i * 30000, status, flags, seconds * (1 + i % 97 / 1e3),
            gflops, gbps, speedup, document, x'{samples}'
        FROM numbers CROSS JOIN model ON id = iif(i % 10 < 3, 1, 1 + i / 7 % 1000);
    """)


def add_verdict(database: sqlite3.Connection) -> None:
    """On a GPU that is not there, so that any machine has a verdict of the usual size to read."""
    gpu = {"id": "GPU-planted", "index": 99, "name": "Planted", "pci_address": "0000:99:00.0"}
    check: Json = {"name": "f32 GEMM", "status": "ok", "at": "2027-01-04T18:44:13.120Z"}
    check |= {"result": 1, "series": 1, "rate_kind": "flops", "baseline_runs": 5}
    check |= dict.fromkeys(["rate", "baseline", "tolerance", "floor"], 1e5 / 3)
    with database:
        database.execute("INSERT INTO devices VALUES (?, 0, 1, ?)", (gpu["id"], json.dumps(gpu)))
        database.execute(
            "INSERT INTO verdicts VALUES (?, 0, '', 1, 1, '', ?, '{}')",
            (gpu["id"], json.dumps([check] * 7)),
        )


def plant(programs: Path, path: str) -> None:
    with serve(programs, "--db", path) as service:
        for request in MODELS:
            job = service.wait(service.ask("/v1/jobs?results=false", request), "&results=false")
            if job["state"] != "done":
                raise NotMeasured(job["error"])
    with closing(sqlite3.connect(path)) as database:
        multiply_results(database)
        add_verdict(database)


def read(connection: http.client.HTTPConnection, path: str) -> int:
    """The answer's size. Health is 503 unless every GPU is ok."""
    connection.request("GET", f"/v1/{path}")
    response = connection.getresponse()
    body = response.read()
    if response.status not in (200, 503):
        raise NotMeasured(f"{path}: {body.decode()}")
    return len(body)


def rate(service: Service, name: str, path: str) -> Figure:
    with closing(http.client.HTTPConnection("127.0.0.1", service.port)) as connection:
        size = read(connection, path)
    url = f"http://127.0.0.1:{service.port}/v1/{path}"
    report = subprocess.check_output(["wrk", "-t1", "-c16", "-d3", url], text=True)
    found = re.search(r"Requests/sec: *([\d.]+)", report)
    if not found or "Socket errors" in report or ("Non-2xx" in report and path != "health"):
        raise NotMeasured(report)
    return Figure(f"Reads of {name}", float(found[1]), "/s", least=20_000, beside=f"{size} bytes")


def page_milliseconds(service: Service, path: str) -> tuple[float, float, str]:
    """The 99th percentile and the median."""
    times = []
    with closing(http.client.HTTPConnection("127.0.0.1", service.port)) as connection:
        for _ in range(REQUESTS):
            start = time.perf_counter()
            read(connection, path)
            times.append((time.perf_counter() - start) * 1e3)
    times.sort()
    return times[REQUESTS * 99 // 100 - 1], times[REQUESTS // 2], path


def pages(service: Service) -> Iterator[Figure]:
    job = service.ask("/v1/jobs?results=false", LONG_JOB)
    for kind, paths in PAGES.items():
        worst, median, path = max(page_milliseconds(service, path) for path in paths)
        if service.ask(f"/v1/jobs/{job['id']}?results=false")["state"] != "running":
            raise NotMeasured("the job did not run for as long as the pages were read")
        beside = f"median {median:.3g} ms; {path}"
        yield Figure(f"Slowest page of {kind}, p99", worst, "ms", most=20, beside=beside)


def heap_bytes(service: Service) -> int:
    status = Path(f"/proc/{service.process}/status").read_text()
    return int(status.split("RssAnon:")[1].split()[0]) * 1024


def export(service: Service, count: int) -> tuple[float, int]:
    """The time to export the newest results, and the daemon's most memory meanwhile."""
    start, lines, most_bytes = time.perf_counter(), 0, 0
    with closing(http.client.HTTPConnection("127.0.0.1", service.port)) as connection:
        connection.request("GET", f"/v1/results?format=csv&after={RESULTS - count}")
        response = connection.getresponse()
        while piece := response.read(1 << 20):
            lines += piece.count(b"\n")
            most_bytes = max(most_bytes, heap_bytes(service))
    if lines != count + 1:
        raise NotMeasured(f"the export of {count} results has {lines} lines")
    return time.perf_counter() - start, most_bytes


def exports(service: Service) -> Iterator[Figure]:
    export(service, RESULTS // 10)  # the first export fills caches that the daemon then keeps
    heaps: dict[int, int] = {}

    def seconds_for(count: int) -> float:
        seconds, most_bytes = export(service, count)
        heaps.setdefault(count, most_bytes)
        return seconds

    yield tenfold("results as CSV", RESULTS // 10, seconds_for)
    few_bytes, size_bytes = heaps[RESULTS // 10], heaps[RESULTS]
    beside = f"{few_bytes / 1e6:.3g} MB for a tenth; {size_bytes / 1e6:.3g} MB for all"
    yield Figure("Its memory", size_bytes / few_bytes, "x", most=1.1, beside=beside)


def reads(programs: Path) -> Iterator[Figure]:
    if not shutil.which("wrk"):
        raise NotMeasured("wrk is not installed")
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/million.db"
        plant(programs, path)
        for name in ("Start, checking the database", "Start after a clean stop"):
            start = time.perf_counter()
            with serve(programs, "--db", path):
                seconds = time.perf_counter() - start
            yield Figure(name, seconds, "s", beside=f"{Path(path).stat().st_size / 1e9:.2g} GB")
        with serve(programs, "--db", path) as service:
            yield from exports(service)
            yield from (rate(service, *load) for load in LOADS.items())
            yield from pages(service)
