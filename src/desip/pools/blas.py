"""SciPy's single-precision BLAS and LAPACK, callable from Numba.

Binding by symbol name keeps the callers cacheable; a ctypes pointer would not. Every argument is a
pointer, as in Fortran, and matrices are read in column-major order.
"""

from types import ModuleType
from typing import Any

from llvmlite.binding import add_symbol
from numba import types
from numba.extending import get_cython_function_address
from scipy.linalg import cython_blas, cython_lapack


def _bind(library: ModuleType, name: str, arguments: int) -> Any:
    add_symbol(f"desip_{name}", get_cython_function_address(library.__name__, name))
    return types.ExternalFunction(f"desip_{name}", types.void(*[types.voidptr] * arguments))


ssyrk = _bind(cython_blas, "ssyrk", 10)
spotrf = _bind(cython_lapack, "spotrf", 5)
strsv = _bind(cython_blas, "strsv", 8)
