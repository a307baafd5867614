"""How much of the differences between probes a fit accounts for."""

import numpy as np
import pandas as pd

from bayes_judgment.judgment.array_math import Floats
from bayes_judgment.judgment.data.study import Study


def explained_variance(study: Study, predicted: Floats) -> pd.Series:
    """R² of each person's mean judgments of the probes, if those vary within a condition."""
    observed = pd.Series(study.pattern_mean)
    units, person = observed.groupby(study.pattern_unit), study.unit_person[study.pattern_unit]
    total = ((observed - units.transform("mean")) ** 2).groupby(person).sum()
    missed = ((observed - predicted) ** 2).groupby(person).sum(skipna=False)
    return (1 - missed / total)[~np.isclose(total, 0, atol=1e-12 * total.max())].dropna()


def explained_in_words(study: Study, predicted: Floats) -> list[str]:
    """A sentence or two. `predicted` has a value for each probe of each unit."""
    shares = explained_variance(study, predicted)
    if shares.empty:
        return ["Nobody's judgments differ between the probes, so there is nothing to account for."]
    text = (
        f"For the median person, the model accounts for {max(shares.median(), 0):.0%} of the "
        "variance in their mean judgments of the fitted probes."
    )
    if poor := (shares < 0.5).sum():
        text += (
            f" It accounts for under half in {poor} of {len(shares)}, who may judge noisily or in "
            "another way."
        )
    return [text]
