"""A small normal integral for each person, which is the model's one hot spot with its own Op.

LAPACK, called once for each person, would take ten times as long as all the rest of a gradient.
"""

import math
from typing import Any

import numpy as np

from bayes_judgment.inference.bayes.kernel_op import KernelOp
from bayes_judgment.runtime.compiling import njit


@njit(cache=True, nogil=True, error_model="numpy")
def _integrate(gram: np.ndarray, scale: np.ndarray, pull: np.ndarray) -> tuple[Any, ...]:
    # People are the inner loop throughout, which lets the processor take several at once.
    size, _, people = gram.shape
    work = np.zeros((2 * size + 2, size, people))
    factor, inverse, solved, scales = work[:size], work[size:-2], work[-2], work[-1]
    value, row, determinant = np.zeros(people), np.zeros(people), np.zeros(people)
    for i in range(size):  # row i of the Cholesky factor L, of L⁻¹, and of L⁻¹ pull
        for p in range(people):
            scales[i, p], solved[i, p] = scale[p, i], pull[p, i]
        for j in range(i + 1):
            for p in range(people):
                row[p] = scales[i, p] * gram[i, j, p] * scales[j, p]
            for k in range(j):
                for p in range(people):
                    row[p] -= factor[i, k, p] * factor[j, k, p]
            for p in range(people):
                factor[i, j, p] = row[p] * inverse[j, j, p]
        for p in range(people):
            row[p] = inverse[i, i, p] = 1 / math.sqrt(1 + row[p])
            determinant[p] = determinant[p] * row[p] if i else row[p]
        for k in range(i):
            for j in range(k + 1):
                for p in range(people):
                    inverse[i, j, p] -= row[p] * factor[i, k, p] * inverse[k, j, p]
            for p in range(people):
                solved[i, p] -= factor[i, k, p] * solved[k, p]
        for p in range(people):
            solved[i, p] *= row[p]
            value[p] += solved[i, p] * solved[i, p] / 2
    mean, variance = np.zeros((people, size)), np.zeros((people, size))
    for p in range(people):
        value[p] += math.log(determinant[p])
    for i in range(size):
        for j in range(i + 1):
            for p in range(people):
                mean[p, j] += inverse[i, j, p] * solved[i, p]
                variance[p, j] += inverse[i, j, p] * inverse[i, j, p]
    return value, mean, variance


class NormalIntegral(KernelOp):
    """log E exp(pullᵀz - ½ zᵀ·S·gram·S·z) over standard normal z, where S = diag(scale).

    The other outputs are the mean and the variances of z under that weight.
    """

    kernel = staticmethod(_integrate)
    gufunc_signature = "(k,k,p),(p,k),(p,k)->(p),(p,k),(p,k)"

    def connection_pattern(self, node: Any) -> list[list[bool]]:
        return [[False] * 3, [True, False, False], [True, False, False]]

    def pullback(self, inputs: Any, outputs: Any, cotangents: Any) -> list[Any]:
        from pytensor.gradient import disconnected_type

        (_, scale, pull), (_, mean, variance), weight = inputs, outputs, cotangents[0][:, None]
        by_scale = (variance + mean * (mean - pull) - 1) / scale
        return [disconnected_type(), weight * by_scale, weight * mean]
