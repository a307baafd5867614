"""Whether a limit of the model, and not the data, decides α.

Where the posterior presses on the limit of the rule or of s, short chains sample the model again
with that limit lifted.
"""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import xarray as xr

from bayes_judgment.inference.bayes import graphs, sampling
from bayes_judgment.judgment.bayes.reduced import reduced_model
from bayes_judgment.judgment.bayes.rule_distance import typical_rule_distances
from bayes_judgment.judgment.bayes.specification import Specification
from bayes_judgment.judgment.processes.blend import Blend
from bayes_judgment.judgment.variant import Variant
from bayes_judgment.results.posterior import summarise

_TUNE, _DRAWS = 150, 300
# With more cues the rule can undo the exemplars near s = 1, a second mode that two chains may miss.
_FEW_CUES = 5
# A limit is pressed on if so many of the draws come this close to it, as a share of the limit.
_NEAR, _OFTEN = 0.8, 0.1


def _lifted_variants(spec: Specification, posterior: xr.Dataset) -> dict[str, Variant]:
    """By the name of each setting that the posterior presses on: the variant without it."""
    variant, lifted = spec.variant, {}

    def presses(draws: np.ndarray, limit: float) -> bool:
        return bool((draws > _NEAR * limit).mean(axis=0).max() > _OFTEN)

    if not variant.has_perfect_classes or spec.perfect.either.all():
        return {}
    is_blend = isinstance(spec.process, Blend)
    if is_blend and presses(typical_rule_distances(spec, posterior), variant.rule_limit):
        lifted["rule_limit"] = replace(variant, rule_limit=math.inf)
    has_ceiling = spec.process.has("s") and variant.s_max < 1
    if has_ceiling and presses(np.concatenate(posterior["s_mean"].to_numpy()), variant.s_max):
        lifted["s_max"] = variant.with_s_max(1.0, len(spec.study.cues))
    return lifted


def _mean_alpha(spec: Specification, fitted: sampling.Run, limit: str) -> np.ndarray:
    """(draw, cell), from short chains."""
    model, options = reduced_model(spec), fitted.options
    # The fit's own draws serve as a pilot, unless the rule is set free, which moves α far.
    rough = None if limit == "rule_limit" else graphs.pooled(fitted.values)
    chains = 4 if len(spec.study.cues) > _FEW_CUES and limit == "s_max" else 2
    short = replace(options, tune=_TUNE, draws=_DRAWS, max_draws=None, chains=chains, passed_on={})

    def report(values: graphs.Values, _rng: np.random.Generator) -> xr.Dataset:
        means = graphs.evaluate(model, {"alpha_mean": model["alpha_mean"]}, values)
        return graphs.labelled_draws(model, means)

    run = sampling.sample(model, report, short, rough)
    return np.concatenate(run.posterior["alpha_mean"].to_numpy())


def alpha_without_limits(spec: Specification, run: sampling.Run) -> pd.DataFrame | None:
    """Mean α in each `cell`, with each `limit` that is pressed on lifted in turn."""
    tables = [
        summarise(_mean_alpha(replace(spec, variant=variant), run, name))
        .reset_index(names="cell")
        .assign(limit=name)
        for name, variant in _lifted_variants(spec, run.posterior).items()
    ]
    return pd.concat(tables, ignore_index=True) if tables else None
