"""The engine, for a PyMC model of a user's own."""

from typing import Any

import pymc as pm
import xarray as xr
from pymc.backends.arviz import find_observations

from bayes_judgment.inference.bayes import sampling
from bayes_judgment.inference.bayes.centring import keeping_sketches
from bayes_judgment.inference.bayes.diagnostics import warn_unless_converged
from bayes_judgment.inference.bayes.options import SamplerOptions


def sample(model: pm.Model, **options: Any) -> xr.DataTree:
    """Sample any PyMC model as `fit()` samples its own: until every variable has converged.

    It takes the sampler options of `fit()`. The result is an ArviZ object, with the diagnostics and
    the seed in the attributes of its `sample_stats`.
    """
    settings = SamplerOptions.of(**options)
    with keeping_sketches(model):
        run = sampling.sample(model, sampling.every_variable(model), settings)
    warn_unless_converged(run.diagnostics)
    observed = {
        name: (model.named_vars_to_dims.get(name) or [f"{name}_dim_{i}" for i in range(x.ndim)], x)
        for name, x in find_observations(model).items()
    }
    tree = run.tree(observed_data=xr.Dataset(observed))
    tree["sample_stats"].attrs = run.diagnostics | {"random_seed": settings.random_seed}
    tree["sample_stats"].attrs["converged"] = int(run.diagnostics["converged"])  # for netCDF
    return tree
