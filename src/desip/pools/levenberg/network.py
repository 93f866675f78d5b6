"""The arithmetic of a network with one tanh layer and a linear output.

`inputs` is (features + 1) x rows with a last row of ones, so that every loop runs along the rows
and vectorises. `weights` holds each hidden unit's input weights, then the output weights, then the
output bias. `emphasis` is the square root of each row's bootstrap count.
"""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numba import njit
from numba.extending import register_jitable

# Without Numba's runtime nothing can be allocated, but views are free and compiling is quicker.
_OPTIONS: dict[str, Any] = {
    "_nrt": False,
    "no_cfunc_wrapper": True,
    "error_model": "numpy",
    "fastmath": {"contract", "reassoc", "nsz"},
}
inner = register_jitable(**_OPTIONS)  # Plain Python, unless a kernel calls it.
f32 = np.float32
_FLAT = f32(4.97)  # Where the fraction below reaches 1.
_SOURCES = zlib.crc32(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py")))))


def kernel(function: Callable) -> Any:
    """Numba's cache watches only a kernel's own file, so its name stands for the whole folder."""
    function.__qualname__ += f"_{_SOURCES:x}"
    return njit(cache=True, nogil=True, **_OPTIONS)(function)


@inner
def tanh(x: Any) -> Any:
    """Lambert's continued fraction: within 1e-4 of tanh, and unlike it vectorisable."""
    x = -_FLAT if x < -_FLAT else _FLAT if x > _FLAT else x
    s = x * x
    above = f32(135135) + s * (f32(17325) + s * (f32(378) + s))
    below = f32(135135) + s * (f32(62370) + s * (f32(3150) + s * f32(28)))
    return x * above / below


@inner
def dot(a: np.ndarray, b: np.ndarray) -> np.float32:
    total = f32(0)
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@inner
def add(target: np.ndarray, factor: Any, source: np.ndarray) -> None:
    for i in range(len(target)):
        target[i] += factor * source[i]


@kernel
def forward(weights: np.ndarray, inputs: np.ndarray, hidden: np.ndarray, out: np.ndarray) -> None:
    """Fill `hidden` (units x rows) and `out`."""
    units, width = len(hidden), len(inputs)
    for row in range(len(out)):
        out[row] = weights[-1]
    for unit in range(units):
        activation = hidden[unit]
        for row in range(len(out)):
            activation[row] = 0
        for i in range(width):
            add(activation, weights[unit * width + i], inputs[i])
        for row in range(len(out)):
            activation[row] = tanh(activation[row])
        add(out, weights[units * width + unit], activation)


@kernel
def fill_jacobian(
    weights: np.ndarray,
    inputs: np.ndarray,
    emphasis: np.ndarray,
    hidden: np.ndarray,
    start: int,
    stop: int,
    jacobian: np.ndarray,
) -> None:
    """Write the derivatives of residuals `start` to `stop` into `jacobian`, weights x rows."""
    units, width = len(hidden), len(inputs)
    scale = emphasis[start:stop]
    for unit in range(units):
        activation, outgoing = hidden[unit, start:stop], weights[units * width + unit]
        by_bias, by_outgoing = jacobian[(unit + 1) * width - 1], jacobian[units * width + unit]
        for row in range(len(scale)):
            by_bias[row] = outgoing * (f32(1) - activation[row] * activation[row]) * scale[row]
            by_outgoing[row] = activation[row] * scale[row]
        for i in range(width - 1):
            feature, by_weight = inputs[i, start:stop], jacobian[unit * width + i]
            for row in range(len(scale)):
                by_weight[row] = by_bias[row] * feature[row]
    for row in range(len(scale)):
        jacobian[-1, row] = scale[row]
