"""How much one person's judgments can say about their α."""

import numpy as np

from bayes_judgment.judgment.array_math import Floats
from bayes_judgment.judgment.data.study import Study
from bayes_judgment.judgment.parameters import ParameterValues
from bayes_judgment.judgment.processes.exemplar import Exemplar

# An α drawn at random from 0 to 1 has an SD of 0.29: an estimate this loose adds little to that.
UNINFORMATIVE_ERROR = 0.25


def nonlinear_part(probes: Floats, counts: np.ndarray, exemplar: Floats) -> Floats:
    """What no linear rule can mimic in the exemplar module's predictions. Only this measures α."""
    root = np.sqrt(counts)
    x = np.column_stack([np.ones(len(probes)), probes - probes.mean(axis=0)])
    x /= np.abs(x).max(axis=0) + 1e-300
    return exemplar - x @ np.linalg.lstsq(x * root[:, None], exemplar * root)[0]


def standard_error(nonlinear: Floats, counts: np.ndarray, sigma: float) -> float:
    """The standard error of one person's α if s were known and no bound were near."""
    return float(sigma / max(np.sqrt(counts @ nonlinear**2), 1e-300))


def alpha_standard_errors(
    study: Study, module: Exemplar, draws: ParameterValues, sigma: Floats
) -> Floats:
    """Each unit's standard error of α, given its fitted exemplar predictions."""
    some, errors = draws[:: max(len(draws.alpha) // 25, 1)], np.empty(len(sigma))
    for unit in range(len(sigma)):
        rows = slice(*study.unit_offsets[unit : unit + 2])
        probes, counts = study.pattern_cues[rows], study.pattern_count[rows]
        exemplar = module.predict(study.stimuli(unit), some[:, unit]).mean(axis=0)
        errors[unit] = standard_error(nonlinear_part(probes, counts, exemplar), counts, sigma[unit])
    return errors
