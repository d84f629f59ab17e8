"""What ten times the work costs. The jobs are tiny, so that the daemon's own time shows."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from figure import Figure, tenfold
from service import NotMeasured, Service, serve

TINY = {"workload": "vector_add", "variant": "cpu_loop", "max_seconds": 0.001}


def sweep_seconds(service: Service, count: int) -> float:
    return service.answer_seconds(**TINY, n=list(range(1, count + 1)))


def seeds_seconds(service: Service, count: int) -> float:
    return service.answer_seconds(**TINY, n=1, seed=list(range(1, count + 1)))


def queue_seconds(service: Service, count: int) -> float:
    """From the first submission to the last answer. A long job holds them until all are queued."""
    blocker = service.ask("/v1/jobs", {**TINY, "n": 1, "sustain": 600})
    start = time.perf_counter()
    jobs = [service.ask("/v1/jobs", {**TINY, "n": 1}) for _ in range(count)]
    service.ask(f"/v1/jobs/{blocker['id']}/cancel", {})
    last = service.wait(jobs[-1])
    if last["state"] != "done":
        raise NotMeasured(f"the last job is {last['state']}")
    return time.perf_counter() - start


CASES: list[tuple[str, Callable[[Service, int], float], int]] = [
    ("sizes in a sweep", sweep_seconds, 1000),
    ("results of one series", seeds_seconds, 1000),
    ("queued jobs", queue_seconds, 99),
]


def growth(programs: Path) -> Iterator[Figure]:
    def afresh(measure: Callable[[Service, int], float], count: int) -> float:
        with serve(programs) as service:
            return measure(service, count)

    for name, measure, count in CASES:
        yield tenfold(name, count, partial(afresh, measure))
