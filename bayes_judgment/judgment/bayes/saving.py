"""What a large fit's file does without. The population's parameters are always kept exactly."""

import numpy as np
import xarray as xr

from bayes_judgment.judgment.bayes.specification import Specification
from bayes_judgment.results.posterior import MAX_PREDICTIVE_VALUES

# Past so many values, people's draws and a group of judgments are saved in single precision.
MOST_EXACT_OF_PEOPLE, MOST_EXACT_OF_JUDGMENTS = 6_000_000, 1_000_000
_ROUNDING = float(np.finfo(np.float32).eps)
_HARMLESS = 1e-3  # as a share of the least noise that a judgment can have


def lightened(spec: Specification, idata: xr.DataTree) -> xr.DataTree:
    """A large log-likelihood is left out, since loading brings it back."""
    is_large = _count(idata, "log_likelihood", {"observation"}) > MAX_PREDICTIVE_VALUES
    idata = idata.drop_nodes("log_likelihood").copy() if is_large else idata.copy()
    for group, dims in _rounded_groups(spec, idata).items():
        for name, variable in _having(idata, group, dims).items():
            idata[group][name] = _rounded(variable)
    return idata


def _having(idata: xr.DataTree, group: str, dims: set[str]) -> dict[str, xr.Variable]:
    variables = idata[group].data_vars if group in idata else {}
    return {str(name): x.variable for name, x in variables.items() if dims.intersection(x.dims)}


def _count(idata: xr.DataTree, group: str, dims: set[str]) -> int:
    return sum(each.size for each in _having(idata, group, dims).values())


def _rounded_groups(spec: Specification, idata: xr.DataTree) -> dict[str, set[str]]:
    """Each with the dimensions that mark its long variables."""
    people, trials, groups = {"participant", spec.unit_dim}, {"observation"}, ["log_likelihood"]
    # Predictions on a step or at an end of the scale must stay equal to judgments there.
    if _bears_rounding(spec) and not spec.study.step and not spec.variant.scale:
        groups += ["posterior_predictive", "prior_predictive"]
    found = {x: trials for x in groups if _count(idata, x, trials) > MOST_EXACT_OF_JUDGMENTS}
    if _bears_rounding(spec) and _count(idata, "posterior", people) > MOST_EXACT_OF_PEOPLE:
        found |= {"posterior": people, "prior": people}
    return found


def _bears_rounding(spec: Specification) -> bool:
    """Not if judgments or cues lie far from 0, nor for a user's process, which may be as touchy."""
    scaling = spec.scaling
    largest = abs(scaling.centre) + scaling.spread * (
        1 + np.abs(scaling.cue_centre / scaling.cue_spread).sum()
    )
    return spec.variant.is_built_in and _ROUNDING * largest < _HARMLESS * scaling.floor


def _rounded(variable: xr.Variable) -> xr.Variable:
    """Unless a value is too large or too small for single precision."""
    values = variable.to_numpy()
    try:
        with np.errstate(over="raise", under="raise"):
            return variable.copy(data=values.astype(np.float32).astype(values.dtype))
    except FloatingPointError:
        return variable
