"""The fft variant that runs in Python."""

from __future__ import annotations

from functools import partial
from typing import Any, Callable

import numpy as np


def numpy_variant(
    params: dict[str, Any], operands: list[memoryview]
) -> tuple[Callable[[], Any], Callable[[Any], None]]:
    sides = [params["n"]] if "n" in params else [int(side) for side in params["shape"].split("x")]
    real_type, complex_type = ("f8", "c16") if params["dtype"] == "f64" else ("f4", "c8")
    real = params["kind"] == "r2c"
    signal = np.frombuffer(operands[0], real_type if real else complex_type).reshape(-1, *sides)
    spectrum = np.frombuffer(operands[1], complex_type)

    def store(result: Any) -> None:
        spectrum[:] = result.ravel()

    if len(sides) == 1:
        return partial(np.fft.rfft if real else np.fft.fft, signal), store
    axes = range(1, signal.ndim)
    return partial(np.fft.rfftn if real else np.fft.fftn, signal, axes=tuple(axes)), store


def has_single_precision() -> bool:
    """Before 2.0, NumPy converts every input to f64."""
    return bool(np.fft.fft(np.zeros(2, "c8")).dtype == "c8")
