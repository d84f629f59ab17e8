"""The gemm variants that run in Python."""

from __future__ import annotations

import ctypes
import sys
from array import array
from functools import partial
from typing import Any, Callable

Bound = tuple[Callable[[], Any], Callable[[Any], None]]

# NumPy's wheels add a prefix or a suffix to OpenBLAS's symbols.
OPENBLAS_SYMBOLS = [
    f"{prefix}openblas_{{}}{suffix}" for prefix in ("", "scipy_") for suffix in ("", "64_")
]
# The setter and the getter of the thread count, for each optimized BLAS.
THREAD_FUNCTIONS = [
    *(
        (name.format("set_num_threads"), name.format("get_num_threads"))
        for name in OPENBLAS_SYMBOLS
    ),
    ("MKL_Set_Num_Threads", "MKL_Get_Max_Threads"),
    ("bli_thread_set_num_threads", "bli_thread_get_num_threads"),
    ("flexiblas_set_num_threads", "flexiblas_get_num_threads"),
    ("nvpl_blas_set_num_threads", "nvpl_blas_get_max_threads"),
]


def python_variant(params: dict[str, Any], operands: list[memoryview]) -> Bound:
    m, n, k = params["m"], params["n"], params["k"]
    code: Any = "d" if params["dtype"] == "f64" else "f"
    flat_a, flat_b, flat_c = (operand.cast(code) for operand in operands)
    a = [flat_a[i * k : (i + 1) * k].tolist() for i in range(m)]
    b = [flat_b[p * n : (p + 1) * n].tolist() for p in range(k)]
    c = [[0.0] * n for _ in range(m)]

    def run() -> None:
        for i in range(m):
            for j in range(n):
                total = 0.0
                for p in range(k):
                    total += a[i][p] * b[p][j]
                c[i][j] = total

    def store(_: None) -> None:
        for i, row in enumerate(c):
            flat_c[i * n : (i + 1) * n] = array(code, row)

    return run, store


def numpy_variant(params: dict[str, Any], operands: list[memoryview]) -> Bound:
    import numpy as np

    m, n, k = params["m"], params["n"], params["k"]
    dtype = np.float64 if params["dtype"] == "f64" else np.float32
    a, b, c = (
        np.frombuffer(operand, dtype, rows * columns).reshape(rows, columns)
        for operand, (rows, columns) in zip(operands, ((m, k), (k, n), (m, n)))
    )
    return partial(np.matmul, a, b, c), lambda _: None


def open_numpy_blas() -> ctypes.CDLL:
    """Returns the extension module that implements matmul. A symbol lookup in it searches its
    dependencies, and so finds the BLAS that it calls and no other that is loaded."""
    import numpy as np

    package = "numpy.core" if np.__version__.startswith("1.") else "numpy._core"
    return ctypes.CDLL(sys.modules[f"{package}._multiarray_umath"].__file__)


def get_openblas_kernel() -> str:
    """Returns "" if NumPy does not call OpenBLAS."""
    blas = open_numpy_blas()
    for name in OPENBLAS_SYMBOLS:
        if get_corename := getattr(blas, name.format("get_corename"), None):
            get_corename.restype = ctypes.c_char_p
            return str(get_corename().decode())
    return ""


def set_blas_threads(threads: int) -> int:
    """Returns the count that the BLAS then reports, or 0 if it is not a known optimized one."""
    blas = open_numpy_blas()
    for setter, getter in THREAD_FUNCTIONS:
        if hasattr(blas, setter) and hasattr(blas, getter):
            blas[setter](ctypes.c_int64(threads))
            return max(1, int(blas[getter]()))
    return 0
