"""How far the rules of a posterior lie from the judgments."""

import numpy as np
import xarray as xr

from bayes_judgment.judgment.analyses.rule_part import rule_distances
from bayes_judgment.judgment.bayes.predictive import unit_values
from bayes_judgment.judgment.bayes.regressions import cell_averages, shares
from bayes_judgment.judgment.bayes.specification import Specification
from bayes_judgment.judgment.processes.rule import WEIGHTS

_CHECKED_DRAWS = 50  # of each chain


def typical_rule_distances(spec: Specification, posterior: xr.Dataset) -> np.ndarray:
    """(draw, cell): the RMS distance of people's rules from the mean judgment, in its SDs."""
    some = posterior.isel(draw=slice(None, None, -(-posterior.sizes["draw"] // _CHECKED_DRAWS)))
    distances = rule_distances(spec.study, unit_values(spec, some), spec.scaling.centre)
    design = spec.design(WEIGHTS)
    cell = np.unique(design.unit_cell, return_inverse=True)[1]
    average = cell_averages(design, shares(cell, spec.perfect.either))
    return np.sqrt(distances**2 @ average.T) / spec.scaling.spread
