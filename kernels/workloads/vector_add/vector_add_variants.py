"""The vector_add variant that runs in Python."""

from __future__ import annotations

from functools import partial
from typing import Any, Callable

import numpy as np


def numpy_variant(
    params: dict[str, Any], operands: list[memoryview]
) -> tuple[Callable[[], Any], Callable[[Any], None]]:
    dtype = {"i32": "i4", "f32": "f4", "f64": "f8"}[params["dtype"]]
    a, b, c = (np.frombuffer(operand, dtype, params["n"]) for operand in operands)
    return partial(np.add, a, b, c), lambda _: None
