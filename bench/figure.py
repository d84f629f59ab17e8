"""One line of the benchmark's table."""

import math
import statistics
from collections.abc import Callable
from dataclasses import dataclass


@dataclass
class Figure:
    name: str
    value: float
    unit: str
    least: float = -math.inf
    most: float = math.inf
    beside: str = ""

    def met(self) -> bool:
        return self.least <= self.value <= self.most

    def __str__(self) -> str:
        bounds = [(">=", self.least), ("<=", self.most)]
        target = " ".join(f"{sign} {bound:.5g}" for sign, bound in bounds if math.isfinite(bound))
        verdict = "" if not target else "met" if self.met() else "MISSED"
        value = f"{self.value:.3g}" if self.value < 1000 else f"{self.value:.0f}"
        return f"{self.name:<46}{value:>9} {self.unit:<5}{target:<15}{verdict:<7}{self.beside}"


def tenfold(what: str, count: int, seconds_for: Callable[[int], float]) -> Figure:
    """Small runs go on both sides of the large one, so that a drift in speed cancels."""
    times = [seconds_for(count * factor) for factor in (1, 1, 1, 10, 1, 1, 1)]
    many_seconds = times.pop(3)
    few_seconds = statistics.mean(times)
    beside = f"{few_seconds:.3g} s for {count}; {many_seconds:.3g} s for {10 * count}"
    ratio = many_seconds / few_seconds
    return Figure(f"Ten times the {what}", ratio, "x", most=10, beside=beside)
