"""The report's R² is that of each person's own probes."""

import numpy as np

import bayes_judgment as bj
from bayes_judgment.judgment.analyses.explained import explained_in_words, explained_variance


def test_explained_variance_agrees_with_the_table_of_predictions():
    fit = bj.simulate_judgments(people=3, sigma=8, repeats=2, random_seed=1).model().fit_mle()
    table, study = fit.predict(), fit.model.described.study
    expected = [
        1 - np.mean((own["judgment"] - own["prediction"]) ** 2) / np.var(own["judgment"])
        for _, own in table.groupby("participant", sort=False)
    ]
    np.testing.assert_allclose(explained_variance(study, fit._expected), expected)
    assert f"accounts for {np.median(expected):.0%} of" in fit._adequacy()[0]
    (useless,) = explained_in_words(study, np.full(len(table), -50.0))
    assert "for 0% of" in useless and f"under half in {len(expected)} of" in useless
