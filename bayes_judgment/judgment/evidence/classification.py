"""Rule user, exemplar user or guesser, from each person's own judgments."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from bayes_judgment.inference.bayes.priors import Priors
from bayes_judgment.judgment.bayes.scaling import Scaling
from bayes_judgment.judgment.data.study import Study
from bayes_judgment.judgment.evidence.person import PersonEvidence
from bayes_judgment.judgment.evidence.priors import PERSON_SLOTS

CLASSES = ("rule", "exemplar", "guessing")
#: Below this probability of the likeliest class, a person is "undecided".
DECISIVE = 0.8


def _classified(more: PersonEvidence, less: PersonEvidence) -> tuple[Any, ...]:
    """A module's users are, in equal parts, those who use it alone and those who favour it.

    The two differ in their prior on α, which lies above 0.5 in `more` and below it in `less`.
    """
    alone = np.array([more.rule(), less.exemplar()])
    modules = np.logaddexp(alone, [more.blend(), less.blend()]) - np.log(2)
    chances = softmax([*modules, more.guess()])
    best = int(chances.argmax())
    # A low α can go with a steep rule that does most of the work, which is no exemplar use.
    is_contested = best < len(alone) and best != alone.argmax()
    return "undecided" if is_contested or chances[best] < DECISIVE else CLASSES[best], *chances


def classify(study: Study, s_max: float) -> pd.DataFrame:
    """Per unit, `classified_as` and each class's probability. All are equally likely beforehand."""
    scaling = Scaling.of(study)
    halves = [Priors(PERSON_SLOTS, {"alpha": x}) for x in ("Uniform(0.5, 1)", "Uniform(0, 0.5)")]
    rows = [
        _classified(*(PersonEvidence(study, scaling, priors, s_max, unit) for priors in halves))
        for unit in range(len(study.units))
    ]
    return pd.DataFrame(rows, columns=["classified_as", *(f"p_{name}" for name in CLASSES)])
