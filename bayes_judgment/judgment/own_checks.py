"""A user's own process, checked before it can give a wrong number or an obscure error."""

from collections.abc import Sequence

import numpy as np

from bayes_judgment.data import DataError, check_names
from bayes_judgment.inference.bayes.priors import Prior
from bayes_judgment.judgment.parameters import Parameter, ParameterValues
from bayes_judgment.judgment.processes.base import Process, Stimuli

# The PyMC model's other variables and dimensions, and what least squares reports beside them.
_TAKEN_NAMES = {"sigma", "recall", "perfect", "weights", "judgment", "likelihood", "observation"}
_TAKEN_NAMES |= {"participant", "within", "cue", "weight", "condition", "contrast", "chain", "draw"}
_TAKEN_NAMES |= {"n", "rss", "nll"}


def check_declaration(process: Process, taken: Sequence[str]) -> None:
    """Refuse a `name` or `parameters` that cannot be used."""
    name, parameters = getattr(process, "name", None), getattr(process, "parameters", None)
    if not isinstance(name, str) or name in taken:
        raise DataError('Give your process a name of its own, as in name = "multiplicative".')
    is_listed = isinstance(parameters, Sequence) and len(parameters) > 0
    if not (is_listed and all(isinstance(each, Parameter) for each in process.parameters)):
        raise DataError(f"The process {name!r} needs `parameters`, a list of bj.Parameter.")
    names = [each.name for each in process.parameters]
    for place, each in enumerate(process.parameters):
        if each.name in [*names[:place], *_TAKEN_NAMES]:
            raise DataError(f"The name {each.name!r} is taken. Give that parameter another.")
        check_names([each.formula], ("alpha", "s", "weights", "sigma"), "formula")


def check_expectation(process: Process, stimuli: Stimuli, centre: float, spread: float) -> None:
    """Try `expected` on a few typical people, together and each alone with each probe alone."""
    rng, cues = np.random.default_rng(0), stimuli.probes.shape[1]
    people = ParameterValues(sigma=np.ones(2))
    for each in process.parameters:
        quantiles = rng.uniform(0.4, 0.6, (2, cues) if each.per_cue else 2)
        latent = Prior.read(each.intercept).quantile(quantiles)
        setattr(people, each.name, each.value(latent, centre, spread))
    where = f"`expected` of the process {process.name!r}"
    first = Stimuli.of(stimuli.probes[:1], stimuli.exemplars, stimuli.criterion, stimuli.cue_unit)
    try:
        with np.errstate(all="ignore"):
            together, alone = process.predict(stimuli, people), process.predict(first, people[:1])
    except (AttributeError, IndexError, TypeError, ValueError) as error:
        raise DataError(f"{where} fails: {error}") from error
    shape = (2, len(stimuli.probes))
    is_shaped = np.ndim(together) == 2 and all(
        x in (1, n) for x, n in zip(together.shape, shape, strict=True)
    )
    if is_shaped and not np.isfinite(together).all():
        raise DataError(f"{where} is not finite at the middle of its parameters' priors.")
    if not is_shaped or not np.allclose(together[0, 0], alone):
        raise DataError(
            f"{where} must give one judgment for each person and probe, from that person and that "
            "probe alone. Cues are the last axis, so combine them with axis=-1."
        )
