"""The report explains the strategies' names, and leaves a user's parameters as they are."""

import numpy as np
import pandas as pd
from scipy.special import expit

import bayes_judgment as bj


class Threshold(bj.Strategy):
    name = "my_rule"
    system = "rule"
    parameters = {"d": (0, 100)}

    def probability(self, parameters, stimuli):
        return expit((stimuli[:, 0] - parameters) / 10)


def test_names_are_explained_in_the_users_terms():
    points = np.random.default_rng(1).uniform(0, 100, (40, 2))
    data = {"id": 1, "length": points[:, 0], "tilt": points[:, 1], "said": points[:, 0] > 50}
    fit = bj.DBM(
        pd.DataFrame(data).replace({"said": {True: "A", False: "B"}}),
        participant="id",
        dimensions=["length", "tilt"],
        response="said",
        strategies=["1dy", Threshold()],
    ).fit_mle()
    assert fit._glossary() == {"1dy": "A rule on tilt alone", "my_rule": "A rule strategy"}
    headings = list(map(fit._headings(), ["d", "p_my_rule", "criterion_tilt"]))
    assert headings == ["d", "Probability of my_rule", "Criterion: tilt"]
