import numpy as np

from bayes_judgment.results.on_demand import on_demand


def test_views_of_a_variable_share_one_computation():
    values, asked = np.arange(24.0).reshape(2, 3, 4), []

    def compute(draws):
        asked.extend(draws)
        return values.reshape(6, 4)[draws]

    variable = on_demand(compute, {"chain": 2, "draw": 3, "observation": 4})
    views = [variable.transpose(), variable[:], variable[1, ::2]]
    for view, expected in zip(views, [values.T, values, values[1, ::2]], strict=True):
        np.testing.assert_array_equal(view.to_numpy(), expected)
    assert asked == list(range(6))
