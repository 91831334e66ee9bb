"""Small linear systems inside kernels, for which LAPACK's set-up alone would take longer than the solution."""

import math

import numpy as np

from sim.runtime.compiled import inlined


@inlined
def cholesky_solve(size: int, matrix: np.ndarray, right: np.ndarray, result: np.ndarray) -> None:
    """Solve a positive definite system. Only the lower half of the matrix is read, and it is overwritten."""
    for row in range(size):
        for column in range(row + 1):
            rest = matrix[row, column]
            for k in range(column):
                rest -= matrix[row, k] * matrix[column, k]
            matrix[row, column] = math.sqrt(max(rest, 1e-30)) if row == column else rest / matrix[column, column]
        result[row] = right[row]
        for k in range(row):
            result[row] -= matrix[row, k] * result[k]
        result[row] /= matrix[row, row]
    for row in range(size - 1, -1, -1):
        for k in range(row + 1, size):
            result[row] -= matrix[k, row] * result[k]
        result[row] /= matrix[row, row]
