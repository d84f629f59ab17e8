"""The CPU baselines, against the tuned programs in peers/."""

import os
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from figure import Figure
from service import Json, NotMeasured, Service, serve

ROUND_COUNT = 5
MAX_EXCESS_PERCENT = 10
SPIN_SECONDS = 0.15


def read_result(peer: subprocess.Popen[bytes]) -> tuple[float, int]:
    """Returns the seconds per run and the thread count, once the peer's threads are asleep."""
    assert peer.stdout
    words = peer.stdout.readline().split()
    if not words:
        raise NotMeasured(f"the peer exited with status {peer.wait()}")
    time.sleep(SPIN_SECONDS)
    return float(words[0]), int(words[1])


def measure_seconds(peer: subprocess.Popen[bytes]) -> float:
    assert peer.stdin
    peer.stdin.write(b"\n")
    return read_result(peer)[0]


def compare_with_peer(
    service: Service, request: Json, path: Path, sizes: list[int], environment: Json
) -> Figure:
    """The daemon and the peer take turns, since a shared host's speed drifts."""
    with subprocess.Popen(
        [str(path), *map(str, sizes)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=None if os.environ.get("V") else subprocess.DEVNULL,
        bufsize=0,
        env={**os.environ, **environment},
    ) as peer:
        search_seconds, peer_threads = read_result(peer)
        max_seconds = max(0.2, 5 * search_seconds)
        rounds = [
            (service.run(**request, max_seconds=max_seconds)[0], measure_seconds(peer))
            for _ in range(ROUND_COUNT)
        ]
    seconds = statistics.median(result["seconds"]["median"] for result, _ in rounds)
    peer_seconds = statistics.median(each for _, each in rounds)
    threads = ",".join(str(result["environment"]["threads"]) for result, _ in rounds)
    is_limited = any("plan_limited" in result["flags"] for result, _ in rounds)
    beside = (
        f"{1e6 * seconds:.4g} us on {threads} threads{', plan_limited' if is_limited else ''}; "
        f"the peer {1e6 * peer_seconds:.4g} on {peer_threads}"
    )
    name = f"{request['variant']} {'x'.join(map(str, sizes))}, over a tuned program"
    excess_percent = 100 * (seconds / peer_seconds - 1)
    return Figure(name, excess_percent, "%", most=MAX_EXCESS_PERCENT, beside=beside)


def fftw(programs: Path) -> Iterator[Figure]:
    with serve(programs) as service:
        for n in (1 << exponent for exponent in range(10, 21)):
            request = {"workload": "fft", "variant": "fftw", "n": n}
            yield compare_with_peer(service, request, programs / "peers/fftw", [n], {})


def openblas(programs: Path) -> Iterator[Figure]:
    squares = [(1 << exponent,) * 3 for exponent in range(5, 13)]
    thin_shapes = [
        (3072, 1, 1024),
        (1, 4096, 4096),
        (32, 300000, 32),
        (4096, 8, 512),
        (64, 64, 65536),
    ]
    with serve(programs) as service:
        [result] = service.run(workload="gemm", variant="openblas", n=8, max_seconds=0.01)
        if "untuned" in result["flags"]:
            raise NotMeasured("this OpenBLAS is flagged untuned")
        environment = {"OPENBLAS_CORETYPE": result["environment"]["kernel"]}
        for m, n, k in squares + thin_shapes:
            request = {"workload": "gemm", "variant": "openblas", "m": m, "n": n, "k": k}
            yield compare_with_peer(
                service, request, programs / "peers/openblas", [m, n, k], environment
            )


def cpu_threads(programs: Path) -> Iterator[Figure]:
    with serve(programs) as service:
        for n in (1 << exponent for exponent in (12, 16, 18, 20, 26)):
            request = {"workload": "vector_add", "variant": "cpu_threads", "n": n}
            yield compare_with_peer(service, request, programs / "peers/vector_add", [n], {})
