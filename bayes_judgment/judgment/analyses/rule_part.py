"""What the rule module says on its own, and how much it adds to a person's predictions."""

from collections.abc import Iterator

import numpy as np

from bayes_judgment.judgment.array_math import Floats
from bayes_judgment.judgment.data.study import Ints, Study
from bayes_judgment.judgment.parameters import ParameterValues
from bayes_judgment.judgment.processes.base import Process
from bayes_judgment.judgment.processes.blend import TwoModules
from bayes_judgment.judgment.processes.rule import Rule

_MOST_DRAWS = 100
_UNITS_AT_ONCE = 20


def _judgments(
    study: Study, module: Process, values: ParameterValues
) -> Iterator[tuple[Ints, Floats, Floats]]:
    """Some units, a module's judgments (draw, unit, probe), and each probe's share of trials."""
    for units, patterns in study.layouts:
        for start in range(0, len(units), _UNITS_AT_ONCE):
            some = slice(start, start + _UNITS_AT_ONCE)
            counts = study.pattern_count[patterns[some]]
            judgments = module.predict(study.stimuli(units[0]), values[:, units[some]])
            yield units[some], judgments, counts / counts.sum(axis=1, keepdims=True)


def rule_distances(study: Study, values: ParameterValues, centre: float) -> Floats:
    """(draw, unit): the RMS distance of the rule's own judgments from `centre`."""
    distances = np.empty(values.sigma.shape)
    for units, judgments, share in _judgments(study, Rule(), values):
        distances[:, units] = np.sqrt((share * (judgments - centre) ** 2).sum(axis=-1))
    return distances


def _spreads(study: Study, module: Process, values: ParameterValues) -> Floats:
    spreads = np.empty(values.sigma.shape)
    for units, judgments, share in _judgments(study, module, values):
        deviations = judgments - (share * judgments).sum(axis=-1, keepdims=True)
        spreads[:, units] = np.sqrt((share * deviations**2).sum(axis=-1))
    return spreads


def rule_shares(study: Study, process: TwoModules, values: ParameterValues) -> Floats:
    """Per unit: the SD over its trials of α × the rule, as a share of both modules' such SDs."""
    values = values[:: -(-len(values.sigma) // _MOST_DRAWS)]
    rule = values.alpha * _spreads(study, process.rule, values)
    both = rule + (1 - values.alpha) * _spreads(study, process.exemplar, values)
    return (rule / np.where(both > 0, both, np.nan)).mean(axis=0)
