"""Find a tree's tests, a level at a time, from histograms of binned columns.

A test asks whether a column's bin lies in a range. That covers a threshold, with the missing
values on either side, and one level against the rest. It is four bytes: the column's low and high
byte, the first bin, and the number of bins, which is 0 if the node passes all its rows on.
"""

import numpy as np
from numba import float32, njit, uint8, uint32
from numba.extending import register_jitable

# Sums may be reordered, and so vectorised.
_kernel = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
# A step compiles sooner than a kernel. Unless it is inlined, the process that compiles it runs
# another copy than those that load it from the cache, and rounds differently.
_step = register_jitable(fastmath=True, error_model="numpy", forceinline=True)
_SUMS = 3  # Of slopes, of curvatures, and of rows.
_WITH_GAPS, _WITHOUT_GAPS, _ONE_LEVEL = range(3)  # The kinds of range.


@_step
def _merge(n_bins: int, stride: float, shift: float, merged: np.ndarray, firsts: np.ndarray) -> int:
    """Merge every `stride` bins but that of the gaps, and count what is left."""
    count, border = 0, 2 + shift * stride
    for fine in range(n_bins):
        if fine < 2 or fine + 1 > border:
            border += stride * (fine >= 2)
            firsts[count] = fine
            count += 1
        merged[fine] = count - 1
    firsts[count] = n_bins
    return count


@_step
def _accumulate(
    sums: np.ndarray,
    bins: np.ndarray,
    merged: np.ndarray,
    rows: np.ndarray,
    nodes: np.ndarray,
    slopes: np.ndarray,
    curvatures: np.ndarray,
) -> None:
    """Fill `sums`, (merged bins + 1) x sums x nodes, with the totals below each bin."""
    flat, width = sums.reshape(-1), uint32(sums.shape[2])
    step = uint32(_SUMS * sums.shape[2])
    for cell in range(len(flat)):
        flat[cell] = 0
    for row in range(len(rows)):
        cell = uint32((merged[bins[rows[row]]] + uint32(1)) * step + nodes[row])
        flat[cell] += slopes[row]
        flat[uint32(cell + width)] += curvatures[row]
        flat[uint32(cell + width + width)] += float32(1)
    by_bin = flat.reshape(len(sums), step)
    for end in range(1, len(by_bin)):
        for cell in range(step):
            by_bin[end, cell] += by_bin[end - 1, cell]


@_step
def _choose(
    sums: np.ndarray,
    firsts: np.ndarray,
    column: int,
    gaps: bool,
    nominal: bool,
    symmetric: bool,
    fewest: np.float32,
    penalty: np.float32,
    gains: np.ndarray,
    chosen: np.ndarray,
) -> None:
    """Put a column's tests into `chosen` where they beat `gains[0]`. `gains[1]` is scratch."""
    last, width, best_total = len(sums) - 1, sums.shape[2], float32(0)
    for node in range(width):
        best_total += gains[0, node]
    for kind in (_WITH_GAPS, _WITHOUT_GAPS, _ONE_LEVEL):
        if (kind == _WITH_GAPS and not gaps) or (kind == _ONE_LEVEL and not nominal):
            continue
        for end in range(1 if kind == _WITH_GAPS else 2, last):
            start = end - 1 if kind == _ONE_LEVEL else kind
            total = float32(0)
            for node in range(width):
                slope, curvature = sums[last, 0, node], sums[last, 1, node]
                slope_in = sums[end, 0, node] - sums[start, 0, node]
                curvature_in = sums[end, 1, node] - sums[start, 1, node]
                rows_in = sums[end, 2, node] - sums[start, 2, node]
                gain = (
                    slope_in**2 / (abs(curvature_in) + penalty)
                    + (slope - slope_in) ** 2 / (abs(curvature - curvature_in) + penalty)
                    - slope**2 / (curvature + penalty)
                )
                allowed = (rows_in >= fewest) & (sums[last, 2, node] - rows_in >= fewest)
                gains[1, node] = gain if allowed & (gain > 0) else float32(0)
                total += gains[1, node]
            if symmetric:
                if total <= best_total:
                    continue
                best_total = total
                for node in range(width):
                    gains[0, node] = chosen[2, node] = 0
            first, n_bins = firsts[start], firsts[end] - firsts[start]
            for node in range(width):
                if gains[1, node] > gains[0, node]:
                    gains[0, node] = gains[1, node]
                    chosen[0, node], chosen[1, node], chosen[2, node] = column, first, n_bins


@_kernel
def _grow(
    bins: np.ndarray,
    layout: np.ndarray,
    rows: np.ndarray,
    slopes: np.ndarray,
    curvatures: np.ndarray,
    columns: np.ndarray,
    shifts: np.ndarray,
    cuts: float,
    symmetric: bool,
    fewest: float,
    penalty: float,
    tests: np.ndarray,
    scratch: tuple[np.ndarray, ...],
) -> int:
    """Fill the first `tests`, and count them."""
    room, gains, chosen, merged, firsts, nodes = scratch
    depth, done, width = len(columns), 0, 1
    for level in range(depth):
        slope, curvature = slopes[level % len(slopes)], curvatures[level % len(slopes)]
        for node in range(width):
            gains[0, node] = chosen[0, node] = chosen[1, node] = chosen[2, node] = 0
        for place in range(columns.shape[1]):
            column = columns[level, place]
            n_bins, gaps, nominal = layout[column, 0], layout[column, 1] > 0, layout[column, 2] > 0
            stride = 1.0 if nominal or n_bins - 2 < cuts else (n_bins - 2) / cuts
            count = _merge(n_bins, stride, shifts[level, place], merged, firsts)
            sums = room[: (count + 1) * _SUMS * width].reshape(count + 1, _SUMS, width)
            _accumulate(sums, bins[column], merged, rows, nodes, slope, curvature)
            limits = float32(fewest), float32(penalty)
            _choose(sums, firsts, column, gaps, nominal, symmetric, *limits, gains, chosen)
        below = 0
        for node in range(width):
            tests[done + node, 0], tests[done + node, 1] = chosen[0, node], chosen[0, node] >> 8
            tests[done + node, 2], tests[done + node, 3] = chosen[1, node], chosen[2, node]
            chosen[3, node] = below
            below += 1 + (chosen[2, node] > 0)
        for row in range(len(rows) if level + 1 < depth else 0):
            node = nodes[row]
            beyond_first = uint8(bins[chosen[0, node], rows[row]] - chosen[1, node])
            nodes[row] = chosen[3, node] + (beyond_first < chosen[2, node])
        done, width = done + width, below
    return done


def grow(
    bins: np.ndarray,
    layout: np.ndarray,
    rows: np.ndarray,
    slopes: np.ndarray,
    curvatures: np.ndarray,
    columns: np.ndarray,
    shifts: np.ndarray,
    cuts: float,
    symmetric: bool,
    fewest: int,
    penalty: float,
) -> np.ndarray:
    """The tests of every level, end to end. No leaf has under `fewest` of `rows`.

    `slopes` and `curvatures` are of `rows`, once or for each level. `columns` are each level's
    candidates. A number is tried at about `cuts` thresholds, which its entry in `shifts` moves.
    A `symmetric` tree has one test for all the nodes of a level.
    """
    # Arrays are made here, and numbers given one type, because Numba compiles each variant anew.
    widest = min(2 ** (len(columns) - 1), max(1, len(rows) // fewest))
    tests, room = (
        np.empty((len(columns) * widest, 4), np.uint8),
        np.empty(256 * _SUMS * widest, "f4"),
    )
    gains, chosen = np.empty((2, widest), np.float32), np.empty((4, widest), np.uint32)
    merged, firsts = np.empty(256, np.uint32), np.empty(256, np.uint32)
    scratch = room, gains, chosen, merged, firsts, np.zeros(len(rows), np.uint32)
    sample = bins, layout, rows, slopes, curvatures, columns, shifts
    count = _grow(*sample, float(cuts), symmetric, float(fewest), float(penalty), tests, scratch)
    return tests[:count].copy()
