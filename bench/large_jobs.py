"""What the largest job costs other clients: memory while it is read, and the latency of writes."""

import http.client
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from figure import Figure
from growth import TINY
from reads import heap_bytes
from service import NotMeasured, Service, serve

RESULT_COUNT = 20_000
CLIENT_COUNT = 40


def get_response(service: Service, path: str) -> http.client.HTTPResponse:
    """Returns once the headers have arrived. Closing the response closes its connection."""
    connection = http.client.HTTPConnection("127.0.0.1", service.port)
    connection.request("GET", path, headers={"Connection": "close"})
    response = connection.getresponse()
    if response.status != 200:
        raise NotMeasured(f"{path}: {response.read().decode()}")
    return response


def measure_holds(service: Service, event: str, has_finished: Callable[[], bool]) -> Figure:
    times: list[float] = []
    while not times or not has_finished():
        start = time.perf_counter()
        service.ask("/v1/holds/bench", {"ttl_seconds": 60}, "PUT")
        times.append(time.perf_counter() - start)
        time.sleep(0.01)
    beside = f"of {len(times)} holds"
    return Figure(f"Slowest hold as the job {event}", max(times), "s", most=0.1, beside=beside)


def measure_memory(service: Service, part: str, path: str) -> Figure:
    """Every client has begun its response when the heap is read."""
    with ThreadPoolExecutor(CLIENT_COUNT) as pool:
        responses = list(pool.map(get_response, [service] * CLIENT_COUNT, [path] * CLIENT_COUNT))
    total_bytes = heap_bytes(service)
    for response in responses:
        with closing(response):
            size_bytes = len(response.read())
    beside = f"{size_bytes / 1e6:.3g} MB each"
    name = f"Heap with {CLIENT_COUNT} readers of {part}"
    return Figure(name, total_bytes / 1e6, "MB", most=100, beside=beside)


def large_jobs(programs: Path) -> Iterator[Figure]:
    with serve(programs, "--max-db-size", "1MiB") as service:
        service.ask("/v1/jobs?results=false", {**TINY, "n": list(range(1, RESULT_COUNT + 1))})
        while service.ask("/v1/jobs")["items"][0]["progress"]["done"] < RESULT_COUNT - 100:
            time.sleep(0.1)
        yield measure_holds(
            service, "ends", lambda: service.ask("/v1/jobs")["items"][0]["ended_at"]
        )
        log = service.folder / "log"
        while "job 1 done" not in log.read_text():
            time.sleep(0.1)
        yield measure_memory(service, "its summary", "/v1/jobs/1?results=false")
        yield measure_memory(service, "all of it", "/v1/jobs/1")
        service.ask("/v1/jobs", {**TINY, "n": 1})
        yield measure_holds(service, "is pruned", lambda: "pruned" in log.read_text())
