"""Usage: python.py gpu | numpy_fft | numpy_gemm

Times some of the same work with PyTorch or NumPy alone, and prints seconds per run as JSON. Each
group gets a process of its own: its context is then gone before the daemon needs the card, and
NumPy's page faults do not depend on what came before."""

import json
import statistics
import sys
import time
import timeit
from collections.abc import Callable

import numpy as np


def gpu() -> dict[str, float]:
    import torch  # type: ignore[import-not-found]

    def seconds(work: Callable[[], object], runs: int) -> float:
        """The median of nine batches between events, each after a rest."""
        samples = []
        for _ in range(10):
            time.sleep(0.02)
            start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
            work()
            start.record()
            for _ in range(runs):
                work()
            end.record()
            end.synchronize()
            samples.append(start.elapsed_time(end) / 1e3 / runs)
        return float(statistics.median(samples[1:]))

    torch.backends.cuda.matmul.allow_tf32 = False
    a, b, c = (torch.rand(4096, 4096, device="cuda") * 2 - 1 for _ in range(3))
    host = torch.randint(255, (512 << 20,), dtype=torch.uint8).pin_memory()
    device = host.cuda()
    signal = torch.randn(1 << 24, dtype=torch.complex64, device="cuda")
    # A download takes the lines out of the processor's caches.
    host.copy_(device)
    host_part, device_part = host[: 8 << 20], device[: 8 << 20]
    return {
        "cublas": seconds(lambda: torch.mm(a, b, out=c), 4),
        "h2d": seconds(lambda: device.copy_(host, non_blocking=True), 1),
        "h2d of 8 MiB": seconds(lambda: device_part.copy_(host_part, non_blocking=True), 8),
        "d2h": seconds(lambda: host.copy_(device, non_blocking=True), 1),
        "cufft": seconds(lambda: torch.fft.fft(signal), 10),
    }


def cpu_seconds(work: Callable[[], object]) -> float:
    return statistics.median(timeit.repeat(work, number=1, repeat=40)[5:])


def numpy_fft() -> dict[str, float]:
    wave = np.random.default_rng(1).uniform(-1, 1, 1 << 19).view(np.complex128)
    return {"numpy_fft": cpu_seconds(lambda: np.fft.fft(wave))}


def numpy_gemm() -> dict[str, float]:
    random = np.random.default_rng(1)
    x, y, z = (random.uniform(-1, 1, (2048, 2048)).astype(np.float32) for _ in range(3))
    return {"numpy_gemm": cpu_seconds(lambda: np.matmul(x, y, out=z))}


if __name__ == "__main__":
    groups = {each.__name__: each for each in (gpu, numpy_fft, numpy_gemm)}
    print(json.dumps(groups[sys.argv[1]]()))
