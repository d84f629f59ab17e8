"""The figures that need a GPU. Each function is a section of the table."""

import importlib.util
import json
import math
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from figure import Figure
from service import Json, NotMeasured, Service, serve

CUBLAS: Json = {"workload": "gemm", "variant": "cublas"}
BOTH: Json = {"workload": "gemm", "variant": ["cublas", "cuda_split"]}


def split(programs: Path) -> Iterator[Figure]:
    cases: list[tuple[Json, float]] = [
        ({"n": 8192}, 5),
        ({"n": 4096}, 4.4),
        ({"n": 4097}, 4.4),
        ({"n": 2048}, 3.6),
        ({"n": 1000}, 2),
        ({"n": 1111}, 2),
        ({"m": 1000, "n": 1001, "k": 20000}, 2),
        ({"m": 9000, "n": 1300, "k": 1000}, 2),
        ({"m": 1500, "n": 7001, "k": 1023}, 2),
        ({"n": 8192, "sustain": 2}, 4.2),
    ]
    with serve(programs) as service:
        for case, target in cases:
            peer, ours = (result["gflops"] / 1e3 for result in service.run(**BOTH, **case))
            name = " ".join(f"{key}={value}" for key, value in case.items())
            beside = f"{ours:.1f} TFLOP/s; cuBLAS {peer:.1f}"
            yield Figure(f"cuda_split {name}", ours / peer, "x", target, beside=beside)
        for inputs in ("signed", "positive", "wide"):
            for n in (1000, 4096):
                results = service.run(**BOTH, n=n, inputs=inputs, max_seconds=0.02)
                yield error(f"cuda_split error, {inputs}, n={n}", results)


def error(name: str, results: list[Json]) -> Figure:
    peer, ours = (result["check"]["error"] for result in results)
    return Figure(name, ours, "", most=max(4e-7, peer), beside=f"cuBLAS {peer:.2g}")


def shapes(programs: Path) -> Iterator[Figure]:
    """Small, thin and long products. Only their error has a target."""
    cases = [
        (256, 256, 256),
        (131, 140, 200003),
        (512, 512, 65536),
        (64, 8192, 8192),
        (32, 300000, 32),
        (300000, 32, 32),
        (17, 50021, 1301),
        (1, 4096, 4096),
        (4096, 1, 4096),
        (3, 5, 300000),
    ]
    with serve(programs) as service:
        for m, n, k in cases:
            results = service.run(**BOTH, m=m, n=n, k=k, inputs="positive")
            peer, ours = (1e6 * result["seconds"]["median"] for result in results)
            beside = f"{ours:.4g} us; cuBLAS {peer:.4g}"
            yield Figure(f"cuda_split {m}x{n}x{k}", peer / ours, "x", beside=beside)
            yield error("  its error", results)


def memory(programs: Path) -> Iterator[Figure]:
    with serve(programs) as service:
        for size in ("64MiB", "512MiB"):
            for direction, target in (("h2d", 3), ("d2h", 2)):
                results = service.run(
                    workload="transfer",
                    bytes=size,
                    direction=direction,
                    variant=["pageable", "staged"],
                    max_seconds=0.7,
                )
                peer, ours = (result["gbps"] for result in results)
                beside = f"{ours:.1f} GB/s; pageable cudaMemcpy {peer:.1f}"
                yield Figure(f"staged {direction} {size}", ours / peer, "x", target, beside=beside)
        [add] = service.run(workload="vector_add", variant="cuda_vector", n=1 << 28)
        [copy] = service.run(workload="transfer", variant="pinned", direction="d2d", bytes="1GiB")
        beside = f"{add['gbps']:.0f} GB/s; copy {copy['gbps']:.0f}"
        ratio = add["gbps"] / copy["gbps"]
        yield Figure("cuda_vector over a copy on the GPU", ratio, "x", 1.03, beside=beside)
        if add["peak_fraction"]:
            least = 92 if "H100" in add["environment"]["gpu"] else -math.inf
            share = 100 * add["peak_fraction"]
            yield Figure("cuda_vector, of peak", share, "%", least, beside="BabelStream 87, stated")


def answers(programs: Path) -> Iterator[Figure]:
    def from_idle() -> float:
        with serve(programs) as service:
            return service.answer_seconds(**CUBLAS, n=1024)

    idle = statistics.median(from_idle() for _ in range(3))
    yield Figure("one size, from idle", idle, "s", most=0.8, beside="nvbench 2.5, stated")
    with serve(programs) as service:
        sizes = list(range(256, 1793, 256))
        sweeps = [service.answer_seconds(**CUBLAS, n=sizes) for _ in range(6)][1:]
        beside = "nvbench 18.5, or 0.76 at its quickest, stated"
        yield Figure("seven sizes, warm", statistics.median(sweeps), "s", most=0.35, beside=beside)
        slowest = max(
            statistics.median(service.answer_seconds(**CUBLAS, n=n) for _ in range(3))
            for n in sizes
        )
        yield Figure("the slowest of those alone, warm", 1e3 * slowest, "ms", most=60)
        for n in (1024, 2048, 4096):
            medians = [service.seconds(**CUBLAS, n=n) for _ in range(20)]
            spread = max(abs(each / statistics.median(medians) - 1) for each in medians)
            yield Figure(f"20 jobs, furthest from their median, n={n}", 100 * spread, "%", most=1)
        empty = 1e6 * service.seconds(workload="launch", variant="graph")
        yield Figure(
            "an empty kernel, as a graph", empty, "us", most=1.1, beside="nvbench 3.1, stated"
        )
        moved = 100 * abs(median_under_polling(service) / median_of_jobs(service) - 1)
        yield Figure("a median's shift under 100 polls a second", moved, "%", most=1)


def median_of_jobs(service: Service) -> float:
    return statistics.median(service.seconds(**CUBLAS, n=1024, min_samples=100) for _ in range(3))


def median_under_polling(service: Service) -> float:
    stop = threading.Event()

    def poll() -> None:
        while not stop.wait(0.01 - time.perf_counter() % 0.01):
            service.ask("/v1/results?limit=10")

    poller = threading.Thread(target=poll)
    poller.start()
    try:
        return median_of_jobs(service)
    finally:
        stop.set()
        poller.join()


def time_peers(group: str) -> dict[str, float]:
    command = [sys.executable, str(Path(__file__).parent / "peers" / "python.py"), group]
    outcome = subprocess.run(command, capture_output=True, text=True, check=False)
    if outcome.returncode != 0:
        cause = (outcome.stderr.splitlines() or [f"status {outcome.returncode}"])[-1]
        raise NotMeasured(f"the peer {group}: {cause}")
    return dict(json.loads(outcome.stdout))


def agree(name: str, ours: float, peer: float, within: float) -> Figure:
    beside = f"{ours * 1e3:.4g} ms; independently {peer * 1e3:.4g}"
    gap = 100 * (ours / peer - 1)
    return Figure(f"{name}, from an independent timing", gap, "%", -within, within, beside)


def agreement(programs: Path) -> Iterator[Figure]:
    on_host: dict[str, Json] = {
        "numpy_fft": {"workload": "fft", "variant": "numpy", "n": 1 << 18, "dtype": "f64"},
        "numpy_gemm": {"workload": "gemm", "variant": "numpy", "n": 2048},
    }
    pinned = {"workload": "transfer", "variant": "pinned", "bytes": "512MiB"}
    on_gpu: dict[str, tuple[Json, float]] = {
        "cublas": ({**CUBLAS, "n": 4096}, 2),
        "h2d": ({**pinned, "direction": "h2d"}, 3),
        "h2d of 8 MiB": ({**pinned, "direction": "h2d", "bytes": "8MiB"}, 3),
        "d2h": ({**pinned, "direction": "d2h"}, 3),
        "cufft": ({"workload": "fft", "variant": "cufft", "n": 1 << 24}, 10),
    }
    with serve(programs, "--python", sys.executable) as service:
        for name, request in on_host.items():
            # A shared core can lose a third of its speed for seconds at a time. So the two take
            # turns, and each is known by its least disturbed median.
            turns = [(service.seconds(**request), time_peers(name)[name]) for _ in range(9)]
            ours, peer = zip(*turns, strict=True)
            figure = agree(name, min(ours), min(peer), 10)
            figure.beside += f"; at worst {max(ours) * 1e3:.4g} and {max(peer) * 1e3:.4g}"
            yield figure
        if not importlib.util.find_spec("torch"):
            raise NotMeasured(f"{', '.join(on_gpu)}: their peer needs PyTorch")
        peers = time_peers("gpu")
        for name, (request, within) in on_gpu.items():
            yield agree(name, service.seconds(**request), peers[name], within)
