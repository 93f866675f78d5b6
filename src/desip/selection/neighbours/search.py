"""The compiled search: bound the distance to each leaf, screen its rows, and measure the rest."""

from typing import Any

import numpy as np
from numba import float32, int16, int32, int64, njit, uint16

_OWN_TURNS = 4
_kernel = njit(cache=True, nogil=True, error_model="numpy")
_inlined = njit(cache=True, nogil=True, error_model="numpy", inline="always")


@_inlined
def _insert(rows: np.ndarray, nearest: np.ndarray, q: int, row: int, distance: float) -> None:
    last = rows.shape[1] - 1
    place = last + 1
    while place and (
        distance < nearest[q, place - 1]
        or (distance == nearest[q, place - 1] and row < rows[q, place - 1])
    ):
        place -= 1
        if place < last:
            nearest[q, place + 1], rows[q, place + 1] = nearest[q, place], rows[q, place]
    if place <= last:
        nearest[q, place], rows[q, place] = distance, row


@_inlined
def _term(coordinate: Any, value: Any, squared: bool) -> Any:
    gap = int16(coordinate - value)
    return uint16(int16((int32(gap) * int32(gap)) >> 16) if squared else max(gap, int16(-gap)))


@_inlined
def _capped_sum(total: Any, term: Any) -> Any:
    """It stops at its largest."""
    return uint16(total + min(uint16(term), uint16(~total)))


@_inlined
def _rough_distances(
    leaves: np.ndarray, leaf: int, queries: np.ndarray, q: int, squared: bool, scan: np.ndarray
) -> Any:
    """Fill `scan`, and return its least. The casts keep all of it in 16-bit vector instructions."""
    scan[:] = 0
    rough, query, in_fours = leaves[leaf], queries[q], queries.shape[1] // 4 * 4
    for i in range(0, in_fours, 4):  # `scan` is then read and written a quarter as often.
        a, b, c, d = query[i], query[i + 1], query[i + 2], query[i + 3]
        for slot in range(len(scan)):
            # Two terms always fit in 16 bits.
            first = _term(rough[i, slot], a, squared) + _term(rough[i + 1, slot], b, squared)
            second = _term(rough[i + 2, slot], c, squared) + _term(rough[i + 3, slot], d, squared)
            scan[slot] = _capped_sum(_capped_sum(scan[slot], first), second)
    for i in range(in_fours, len(query)):
        value = query[i]
        for slot in range(len(scan)):
            scan[slot] = _capped_sum(scan[slot], _term(rough[i, slot], value, squared))
    least = uint16(65535)
    for slot in range(len(scan)):
        least = min(least, scan[slot])
    return int64(least)


@_inlined
def _rough_limit(radius: float, features: int, squared: bool) -> int:
    """The most that a row within `radius` can score, as rounding moves each gap by up to 1."""
    limit = (radius + np.sqrt(features)) ** 2 / 65536 if squared else radius + features
    return int(limit) + 1 if limit < 65535 else 65535


@_inlined
def _about_k_within(scan: np.ndarray, least: int, most: int, k: int) -> int:
    """Lower `most` until few rows pass. Measuring the likeliest first shuts most others out."""
    low, high = least, most
    while low < high:
        count = uint16(0)
        for slot in range(len(scan)):
            count = uint16(count + (uint16(scan[slot] - least) <= uint16(most - least)))
        if count > k + 3:
            high = most
        elif count >= k or most == high:
            return most
        else:
            low = most + 1
        most = (low + high) // 2
    return high


@_inlined
def _between(scan: np.ndarray, least: int, most: int, passed: np.ndarray) -> Any:
    """Put the slots that score from `least` to `most` first in `passed`, and count them."""
    count = uint16(0)
    for slot in range(len(scan)):
        passed[count] = slot
        count = uint16(count + (uint16(scan[slot] - least) <= uint16(most - least)))
    return count


@_kernel
def _box_gaps(low: np.ndarray, high: np.ndarray, keys: np.ndarray, squared: bool) -> np.ndarray:
    """Leaves x queries: the least squared distance to a leaf's rows. `keys` is keys x queries."""
    gaps = np.zeros((len(low), keys.shape[1]), np.float32)
    for leaf in range(len(low)):
        for i in range(len(keys)):
            lowest, highest = low[leaf, i], high[leaf, i]
            for q in range(keys.shape[1]):
                square = (keys[i, q] - min(max(keys[i, q], lowest), highest)) ** 2
                # The sum if Euclidean, else the largest. One expression keeps the loop vectorised.
                gaps[leaf, q] = max(gaps[leaf, q] + float32(squared) * square, square)
    return gaps


@_kernel
def _take_nearest(gaps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each query's nearest leaf that is still to be visited, and its gap."""
    nearest, least = np.zeros(gaps.shape[1], np.int32), np.full(gaps.shape[1], np.inf, np.float32)
    for leaf in range(len(gaps)):
        for q in range(len(least)):
            nearest[q] = int32(leaf) if gaps[leaf, q] < least[q] else nearest[q]
            least[q] = min(least[q], gaps[leaf, q])
    for q in range(len(least)):
        gaps[nearest[q], q] = np.inf
    return nearest, least


@_kernel
def search(
    index: tuple[np.ndarray, ...],
    scale: float,
    squared: bool,
    max_leaves: int,
    asked: tuple[np.ndarray, ...],
    k: int,
) -> tuple[np.ndarray, np.ndarray]:
    """The `k` nearest rows and their distances, which are `squared` if Euclidean.

    Each query starts at its own nearest leaves. With `max_leaves` 0, all others follow in turn, so
    that the queries share each leaf's fetch from memory.
    """
    (points, rough, owners, low, high), (queries, rough_queries, keys, barred) = index, asked
    (count, features), slots = queries.shape, owners.shape[1]
    rows, nearest = np.full((count, k), owners.size), np.full((count, k), np.inf)
    limits, reach = np.full(count, 65535), np.full(count, 1e38, np.float32)
    scan, passed = np.empty(slots, np.uint16), np.empty(slots + 1, np.uint16)
    gaps, own_turns = _box_gaps(low, high, keys, squared), max_leaves or _OWN_TURNS
    for turn in range(max_leaves or own_turns + len(owners)):
        if turn < own_turns:
            leaves, turn_gaps = _take_nearest(gaps)
        else:
            leaves[:], turn_gaps = turn - own_turns, gaps[turn - own_turns]
        for q in range(count):
            if turn_gaps[q] > reach[q]:
                continue
            leaf = leaves[q]
            least = _rough_distances(rough, leaf, rough_queries, q, squared, scan)
            while least <= limits[q]:
                most = _about_k_within(scan, least, limits[q], k)
                for place in range(_between(scan, least, most, passed)):
                    slot, distance = passed[place], 0.0
                    for i in range(features):
                        gap = points[leaf, slot, i] - queries[q, i]
                        distance += gap * gap if squared else abs(gap)
                    row = owners[leaf, slot]
                    if row >= 0 and row != barred[q]:
                        _insert(rows, nearest, q, row, distance)
                radius = scale * (np.sqrt(nearest[q, k - 1]) if squared else nearest[q, k - 1])
                limits[q] = _rough_limit(radius, features, squared)
                reach[q], least = min(1.001 * radius**2, 1e38), most + 1
    return rows, nearest
