import numpy as np
import pytensor.tensor as pt

from bayes_judgment.inference.bayes.graphs import Batch


def test_a_batch_clips_and_fills_as_numpy_does():
    x, level = pt.dvector(), pt.dscalar()
    values, levels = np.array([[-2, 0, np.nan, 7], [np.inf, 1, 2, 3]]), np.array([1.5, 2.5])
    batch = Batch([x, level], [pt.clip(x, -1, level), pt.full_like(x, level)])
    clipped, filled = batch(values, levels)
    np.testing.assert_array_equal(clipped, values.clip(-1, levels[:, None]), strict=True)
    np.testing.assert_array_equal(filled, np.repeat(levels[:, None], 4, axis=1), strict=True)
