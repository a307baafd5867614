"""A user's own process, checked before it can give a wrong number or an obscure error."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bayes_judgment.data import DataError, check_names
from bayes_judgment.inference.bayes.priors import Prior
from bayes_judgment.judgment.data.study import Study
from bayes_judgment.judgment.parameters import Parameter, ParameterValues
from bayes_judgment.judgment.processes.base import Process, Stimuli

# The PyMC model's other variables and dimensions, and what least squares reports beside them.
_TAKEN_NAMES = {"sigma", "recall", "perfect", "weights", "judgment", "likelihood", "observation"}
_TAKEN_NAMES |= {"participant", "within", "cue", "weight", "condition", "contrast", "chain", "draw"}
_TAKEN_NAMES |= {"n", "rss", "nll"}
_SUFFIXES = {"intercept", "difference", "sd", "latent", "person", "mean", "effect", "identified"}
_SUFFIXES |= {"low", "high", "coefficient", "condition", "contrast"}
_AXES = (
    "Cues are the last axis: combine them with axis=-1, and give a single value that axis as in "
    "person.k[..., None]."
)


def check_declaration(process: Process, taken: Sequence[str]) -> None:
    """Refuse a `name` or `parameters` that cannot be used."""
    name, parameters = getattr(process, "name", None), getattr(process, "parameters", None)
    if not isinstance(name, str) or name in taken:
        raise DataError('Give your process a name of its own, as in name = "multiplicative".')
    is_listed = isinstance(parameters, Sequence) and len(parameters) > 0
    if not (is_listed and all(isinstance(each, Parameter) for each in process.parameters)):
        raise DataError(f"The process {name!r} needs `parameters`, a list of bj.Parameter.")
    names = [each.name for each in process.parameters]
    derived = [f"{name}_{suffix}" for name in (*names, "sigma", "recall") for suffix in _SUFFIXES]
    for place, each in enumerate(process.parameters):
        if each.name in [*names[:place], *derived, *_TAKEN_NAMES]:
            raise DataError(f"The name {each.name!r} is taken. Give that parameter another.")
        check_names([each.formula], ("alpha", "s", "weights", "sigma"), "formula")


def _typical_people(process: Process, study: Study, count: int) -> ParameterValues:
    """Each is different, and near the middle of the priors."""
    rng, judgments = np.random.default_rng(0), study.trial_judgment
    people = ParameterValues(sigma=np.ones(count))
    for each in process.parameters:
        quantiles = rng.uniform(0.4, 0.6, (count, len(study.cues)) if each.per_cue else count)
        latent = Prior.read(each.intercept).quantile(quantiles)
        setattr(people, each.name, each.value(latent, judgments.mean(), judgments.std()))
    return people


def _tried(process: Process, stimuli: Stimuli, people: ParameterValues) -> np.ndarray:
    try:
        with np.errstate(all="ignore"):
            return process.predict(stimuli, people)
    except (AttributeError, IndexError, TypeError, ValueError) as error:
        advice = f" {_AXES}" * isinstance(error, IndexError | ValueError)
        raise DataError(f"The process {process.name!r} fails: {error}.{advice}") from error


def check_expectation(process: Process, study: Study) -> None:
    """Try `expected` on a few typical people, together and each alone with each probe alone."""
    names = [name for each in process.parameters for name in each.columns(study.cues)]
    if len(set(names)) < len(names):
        raise DataError(f"The name {max(names, key=names.count)!r} is taken by a value by cue.")
    stimuli, people = study.stimuli(0), _typical_people(process, study, 2)
    first = replace(stimuli, probes=stimuli.probes[:1])
    together, alone = _tried(process, stimuli, people), _tried(process, first, people[:1])
    where = f"`expected` of the process {process.name!r}"
    shape = (2, len(stimuli.probes))
    is_shaped = np.ndim(together) == 2 and all(
        x in (1, n) for x, n in zip(together.shape, shape, strict=True)
    )
    if is_shaped and not np.isfinite(together).all():
        raise DataError(f"{where} is not finite at the middle of its parameters' priors.")
    if not is_shaped or np.size(alone) != 1 or not np.allclose(together[0, 0], alone):
        raise DataError(
            f"{where} must give one judgment for each person and probe, from that person and that "
            f"probe alone. {_AXES}"
        )


def check_on_grid(process: Process, study: Study, grid: Stimuli, columns: np.ndarray) -> None:
    """The likelihood hands over everyone's stimuli at once. It must expect what predictions do."""
    people = _typical_people(process, study, len(study.units))
    at_once = _tried(process, grid, people)
    for units, patterns in study.layouts:
        apart = _tried(process, study.stimuli(units[0]), people[units])
        is_shaped = at_once.shape == (len(study.units), grid.probes.shape[-2])
        if not (is_shaped and np.allclose(at_once[units[:, None], columns[patterns]], apart)):
            raise DataError(
                f"The process {process.name!r} expects other judgments when `features` gets all "
                "participants' stimuli at once. There, each probe has its own exemplars, so count "
                "axes from the end, and weigh the exemplars by `stimuli.count`."
            )


def sample_of_behaviour(process: Process, study: Study) -> dict[str, list[float]]:
    """Some fixed values of the parameters, and what is expected from them."""
    values = {}
    for place, each in enumerate(sorted(process.parameters, key=lambda each: each.name)):
        shape = (3, len(study.cues)) if each.per_cue else (3,)
        latent = np.sin(place + np.arange(np.prod(shape))).reshape(shape)
        values[each.name] = each.value(latent, 0, 1)
    people = ParameterValues(sigma=np.ones(3), **values)
    values["judgment"] = np.nan_to_num(_tried(process, study.stimuli(0), people)[:, :100])
    return {name: each.ravel().tolist() for name, each in values.items()}
