"""The judgments of people who were not in the study, drawn from their condition's population."""

import numpy as np
import pandas as pd
import pymc as pm
import xarray as xr

from bayes_judgment.inference.bayes import graphs
from bayes_judgment.inference.columns import beside, leading, marked
from bayes_judgment.judgment.analyses.forecast import Fitted
from bayes_judgment.judgment.array_math import Floats
from bayes_judgment.judgment.bayes.predictive import unit_values
from bayes_judgment.judgment.bayes.specification import Specification
from bayes_judgment.judgment.parameters import ParameterValues
from bayes_judgment.results.posterior import summarise

_DRAWS_PER_CHAIN, _MOST_UNITS = 100, 40


def new_people(
    spec: Specification, model: pm.Model, posterior: xr.Dataset, rng: np.random.Generator
) -> ParameterValues:
    """(draw, unit): a new person in each unit's place, from draws of the top of the hierarchy."""
    step = -(-posterior.sizes["draw"] // _DRAWS_PER_CHAIN)
    top = [each.name for each in model.free_RVs if not graphs.has_random_parents(each)]
    given = {name: posterior[name].to_numpy()[:, ::step] for name in top}
    wanted = {name: model[name] for name in spec.reported}
    drawn = graphs.evaluate(model, wanted, given, rng, spec.grid.width)
    return unit_values(spec, graphs.labelled_draws(model, drawn))


def condition_predictions(
    spec: Specification,
    people: ParameterValues,
    probes: Floats,
    level: float,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """A row for each cell that has people, and each probe."""
    study, design, tables = spec.study, spec.study.designs["alpha"], []
    fitted, judges = Fitted(study, spec.process, people), ~spec.perfect.constant
    for cell in np.unique(design.unit_cell[judges]):
        units = rng.permutation(np.flatnonzero(judges & (design.unit_cell == cell)))[:_MOST_UNITS]
        summary = summarise(np.vstack([fitted.expected(unit, probes) for unit in units]), level)
        where = leading(design.cells).iloc[[cell] * len(probes)]
        cues = marked(study.coding.decode(probes))
        tables.append(beside(where, cues, summary.rename(columns={"mean": "prediction"})))
    return pd.concat(tables, ignore_index=True)
