"""Dynamic time warping (Patil and Chai, equations 3 and 4, on squared distances).

    P(i, j) = |xᵢ − yⱼ|² + min(P(i−1, j−1), P(i−1, j), P(i, j−1)),    distance = √P(n, m)

Series are (steps, channels). It differs from the plain form in two ways: i and j differ by less than `window`, and
up to `loose` steps at either end of either series may be passed over, at `skip` each.
"""

import math

import numpy as np

from sim.runtime.compiled import inlined, kernel


@kernel
def nearest(series: np.ndarray, templates: np.ndarray, window: int, loose: int, skip: float) -> tuple[int, float]:
    """The nearest of templates that are as long as the series, and its distance.

    The cost without warping is quick to find and never too low. So the likely ones are tried first, and the best so
    far prunes the rest.
    """
    unwarped, rows = np.zeros(len(templates)), np.empty((2, len(series) + 1))
    for number, template in enumerate(templates):
        for step in range(len(series)):
            unwarped[number] += _apart(series, step, template, step)
    best, least = int(unwarped.argmin()), unwarped.min()
    for _ in range(len(templates)):
        number = int(unwarped.argmin())
        cost = _cost(series, templates[number], window, loose, skip, least, rows)
        if cost < least:
            best, least = number, cost
        unwarped[number] = np.inf
    return best, math.sqrt(least)


@inlined
def _cost(
    first: np.ndarray, second: np.ndarray, window: int, loose: int, skip: float, limit: float, rows: np.ndarray
) -> float:
    """P(n, m), or anything from `limit` up if it is no less than that."""
    n, m = len(first), len(second)
    low, high, best = 0, min(loose, m), np.inf  # the last row's cells under the limit lie from low to high
    for j in range(high + 1):
        rows[0, j] = j * skip
    for i in range(1, n + 1):
        above, row = rows[(i - 1) % 2], rows[i % 2]
        row[0] = left = i * skip if i <= loose else np.inf
        next_low, next_high = (0, 0) if left < limit else (m + 1, -1)
        start = max(low, i - window + 1, 1)
        diagonal = above[start - 1] if low < start <= high + 1 else np.inf
        for j in range(start, min(m, i + window - 1) + 1):
            up = above[np.uint64(j)] if j <= high else np.inf
            row[np.uint64(j)] = left = min(left, min(up, diagonal)) + _apart(first, i - 1, second, j - 1)
            diagonal = up
            if left < limit:
                next_low, next_high = min(next_low, j), j
            elif j > high:
                break
        low, high = next_low, next_high
        if high < 0:
            return best
        if high == m and n - i <= loose:
            best = min(best, row[m] + (n - i) * skip)
    for j in range(max(low, m - loose), high + 1):
        best = min(best, rows[n % 2, j] + (m - j) * skip)
    return best


@inlined
def _apart(first: np.ndarray, i: int, second: np.ndarray, j: int) -> float:
    """In two sums, which the processor works on at once. Unsigned indices spare numba's test for negative ones."""
    row, column, channels = np.uint64(i), np.uint64(j), first.shape[1]
    even, odd = (first[row, -1] - second[column, -1]) ** 2 if channels % 2 else 0.0, 0.0
    for pair in range(channels // 2):
        even += (first[row, 2 * pair] - second[column, 2 * pair]) ** 2
        odd += (first[row, 2 * pair + 1] - second[column, 2 * pair + 1]) ** 2
    return even + odd
