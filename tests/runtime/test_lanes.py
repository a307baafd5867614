"""Arithmetic in lanes against NumPy's."""

import numpy as np
import pytest

from bayes_judgment.runtime import lanes
from bayes_judgment.runtime.compiling import njit
from bayes_judgment.runtime.fingerprints import fingerprint
from bayes_judgment.runtime.lanes import LANES, in_lanes


@njit()
def combine(double, single, out):
    x, y, result = in_lanes(double), in_lanes(single), in_lanes(out)
    total = 0.0
    for row in range(len(x)):
        total += x[row, 1] * y[row] - 2 / x[row, 0]
    result[0], result[1] = total, min(x[0, 0], y[0]) - max(x[1, 1], 0.5)
    result[2], result[3] = np.log(x[2, 0]), 7


@pytest.mark.parametrize("precision", [np.float64, np.float32])
def test_lanes_of_both_precisions_mix_with_numbers(precision):
    rng = np.random.default_rng(0)
    x, y = rng.random((3, 2, LANES)), rng.random((3, LANES), np.float32)
    out = np.empty((4, LANES), precision)
    combine(x, y, out)
    expected = [
        (x[:, 1] * y - 2 / x[:, 0]).sum(axis=0),
        np.minimum(x[0, 0], y[0]) - np.maximum(x[1, 1], 0.5),
        np.log(x[2, 0]),
        np.full(LANES, 7),
    ]
    np.testing.assert_allclose(out, expected, rtol=10 * np.finfo(precision).eps)


@njit()
def exponentiate(values):
    x = in_lanes(values)
    for row in range(len(x)):
        x[row] = np.exp(x[row])
    return values


def test_the_exponential_is_exact_where_it_matters_and_vanishes_far_below():
    x = np.linspace(-100, 100, 50 * LANES).reshape(-1, LANES)
    np.testing.assert_allclose(exponentiate(x.copy()), np.exp(x), rtol=1e-7)
    far = exponentiate(-np.geomspace(600, 1e9, LANES)[None])
    assert ((far > 0) & (far < 1e-250)).all()


def test_cached_code_is_not_reused_once_an_operation_has_changed(monkeypatch):
    before = fingerprint(exponentiate)
    monkeypatch.setattr(lanes, "_SQUARINGS", 9)
    assert fingerprint(exponentiate) != before
