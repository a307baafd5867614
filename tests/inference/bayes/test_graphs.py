import numpy as np
import pytensor.tensor as pt
import pytest
from pytensor.link.c.op import COp

from bayes_judgment.inference.bayes.graphs import Batch


def test_a_batch_clips_and_fills_as_numpy_does():
    x, level = pt.dvector(), pt.dscalar()
    values, levels = np.array([[-2, 0, np.nan, 7], [np.inf, 1, 2, 3]]), np.array([1.5, 2.5])
    batch = Batch([x, level], [pt.clip(x, -1, level), pt.full_like(x, level)])
    clipped, filled = batch(values, levels)
    np.testing.assert_array_equal(clipped, values.clip(-1, levels[:, None]), strict=True)
    np.testing.assert_array_equal(filled, np.repeat(levels[:, None], 4, axis=1), strict=True)


def test_a_batch_needs_no_cxx_compiler(monkeypatch):
    monkeypatch.setattr(COp, "make_c_thunk", lambda *_, **__: pytest.fail("C++ was compiled."))
    x = pt.dvector()
    (shares,) = Batch([x], [pt.special.softmax(x, axis=-1)])(np.log([[1.0, 3.0]]))
    assert shares == pytest.approx(np.array([[0.25, 0.75]]))
