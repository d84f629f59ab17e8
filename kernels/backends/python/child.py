"""Runs a variant for gpubenchd, which fills and verifies the operands.

Each command is a line on descriptor 3: a method of Site, then its arguments. Each answer is one
byte (+, - or m for out of memory) and 400 of text, after any data that was asked for.

A variant is a function from the parameters and the operands' bytes to a pair of calls: one run,
which alone is timed, and one that stores that run's result in the output if it is not there yet.
"""

from __future__ import annotations

import contextlib
import gc
import json
import mmap
import os
import platform
import re
import socket
import sys
import time
from typing import Any, BinaryIO, Callable

REPLY_BYTES = 400


def loaded_blas() -> str:
    with open("/proc/self/maps", encoding="utf-8", errors="replace") as maps:
        names = re.findall(r"/(lib[^/\s]*(?:blas|mkl_rt|blis)[^/\s]*)$", maps.read(), re.MULTILINE)
    return ", ".join(sorted(set(names))) or "no BLAS"


class Site:
    def __init__(self, channel: Any) -> None:
        self.channel: BinaryIO = channel
        self.read_into: Callable[[memoryview], int] = channel.readinto
        self.close()

    def numpy(self) -> str:
        import numpy

        return f"NumPy {numpy.__version__} ({loaded_blas()})"

    def python(self) -> str:
        return f"{platform.python_implementation()} {platform.python_version()}"

    def open(self, source_bytes: int, name: str, sets: int, set_bytes: int, *spans: int) -> None:
        """`spans` are each operand's offset and size within a set. The module's source follows."""
        self.module: dict[str, Any] = {}
        exec(self.channel.read(source_bytes), self.module)
        self.variant = self.module[f"{name}_variant"]
        pages = mmap.mmap(-1, sets * set_bytes, mmap.MAP_PRIVATE)
        with contextlib.suppress(OSError):
            pages.madvise(mmap.MADV_HUGEPAGE)
        self.block = memoryview(pages)
        self.sets, self.set_bytes = sets, set_bytes
        self.spans = list(zip(spans[::2], spans[1::2]))

    def call(self, function: str, *arguments: Any) -> Any:
        """Calls a function of the open module."""
        return self.module[function](*arguments)

    def close(self) -> None:
        self.block = memoryview(b"")
        gc.collect()

    def operands(self, run: int) -> list[memoryview]:
        start = run % self.sets * self.set_bytes
        return [self.block[start + at : start + at + size] for at, size in self.spans]

    def write(self, operand: int) -> None:
        self.read_into(self.operands(0)[operand])

    def read(self, run: int, operand: int) -> None:
        self.channel.write(self.operands(run)[operand])

    def poison(self, operand: int, byte: int) -> None:
        output, piece = self.operands(0)[operand], bytes([byte]) * (1 << 20)
        for start in range(0, len(output), len(piece)):
            output[start : start + len(piece)] = piece[: len(output) - start]

    def spread(self) -> None:
        done = self.set_bytes
        while done < len(self.block):
            self.block[done : 2 * done] = self.block[:done]
            done *= 2

    def run(self, first: int, count: int, params: dict[str, Any]) -> float:
        bound = [
            self.variant(params, self.operands(first + i)) for i in range(min(count, self.sets))
        ]
        calls = [bound[i % len(bound)][0] for i in range(count)]
        result = None
        start = time.perf_counter()
        for call in calls:
            result = call()
        seconds = time.perf_counter() - start
        bound[(count - 1) % len(bound)][1](result)
        # A run that allocates its result also pays for freeing it.
        start = time.perf_counter()
        del result
        return seconds + time.perf_counter() - start


def answer(channel: BinaryIO, outcome: bytes, text: object) -> None:
    line = " ".join(str(text).split()).encode("ascii", "replace")
    channel.write(outcome + line[: REPLY_BYTES - 1].ljust(REPLY_BYTES, b"\0"))
    channel.flush()


def main() -> None:
    for name in ("OPENBLAS", "OMP", "MKL", "BLIS"):
        os.environ[f"{name}_NUM_THREADS"] = sys.argv[1]
    gc.disable()
    channel: Any = socket.socket(fileno=3).makefile("rwb")
    if sys.hexversion < 0x03090000:
        answer(channel, b"-", f"it is version {platform.python_version()}")
        return
    site = Site(channel)
    answer(channel, b"+", "")
    for line in channel:
        command, *arguments = line.decode().split()
        try:
            answer(channel, b"+", getattr(site, command)(*map(json.loads, arguments)))
        except Exception as failure:
            short = isinstance(failure, MemoryError) or getattr(failure, "errno", None) == 12
            answer(channel, b"m" if short else b"-", f"{type(failure).__name__}: {failure}")


if __name__ == "__main__":
    main()
