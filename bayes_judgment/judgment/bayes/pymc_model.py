"""Hierarchical RulEx-J as a PyMC model: people's parameters, and the judgments that they give."""

from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from bayes_judgment.inference.bayes.graphs import Holder, as_constant, double_precision
from bayes_judgment.inference.bayes.hierarchy import Hierarchy, Population, people_around
from bayes_judgment.judgment.bayes import perfect
from bayes_judgment.judgment.bayes.judgments import Judgments
from bayes_judgment.judgment.bayes.regressions import OwnRegressions
from bayes_judgment.judgment.bayes.specification import Specification
from bayes_judgment.judgment.bayes.weights import Weights
from bayes_judgment.judgment.parameters import SIGMA, Parameter, ParameterValues
from bayes_judgment.judgment.processes.blend import Blend
from bayes_judgment.judgment.processes.rule import WEIGHTS


def generative_model(spec: Specification, observed: bool = True) -> pm.Model:
    """The model that users get as `pymc_model`. Draws of the parameters need nothing `observed`."""
    coords = spec.coords | {"observation": range(len(spec.study.trial_judgment))}
    with double_precision(), pm.Model(coords=coords):
        judgments = Judgments(spec, as_constant)
        people = People(spec, as_constant, judgments.probe)
        if people.weights:
            penalty = people.weights.penalty if observed and spec.variant.limits_rule else None
            people.set_weights(people.weights.sampled(penalty))
        named = people.name_all()
        if observed:
            judgments.observe(named)
        return pm.modelcontext(None)


class People:
    """Adds every unit's parameters to the model in context. The weights are left to the caller."""

    def __init__(self, spec: Specification, hold: Holder, probe: SimpleNamespace) -> None:
        self._spec, self._hold = spec, hold
        self._hierarchy = Hierarchy(spec.priors, spec.study.unit_person, hold)
        self.values = ParameterValues()  # (unit, ...)
        self._means: dict[str, Any] = {}  # (row of the formula's grid, ...)
        for parameter in spec.variant.parameters:
            if parameter != WEIGHTS:
                self._add(parameter)
        self.weights = self._add_weights(probe) if spec.process.has("weights") else None

    def _population(self, parameter: Parameter, dims: tuple[str, ...]) -> Population:
        matrix, formula = self._spec.design(parameter).matrix, self._spec.formula_name(parameter)
        is_probit = parameter.link == "probit"
        return self._hierarchy.population(
            parameter.name, matrix, f"{formula}_coefficient", dims, is_probit
        )

    def _add(self, parameter: Parameter) -> None:
        """People are normal around their condition's mean, on the scale of the link."""
        spec, hold, name = self._spec, self._hold, parameter.name
        dims = tuple(parameter.latent_axis(spec.study.cues))
        population = self._population(parameter, dims)
        mean = population.mean
        if name == "alpha" and spec.variant.has_perfect_classes and spec.perfect.classes:
            mean = perfect.latent_mean_of_others(spec, self._hierarchy, population)
        mean, sd = mean + population.shared, population.sd
        is_outside = perfect.outside_hierarchy(spec.perfect, name)
        sketch: Any = ()
        if is_outside.any():
            mean, sd = pt.where(hold(is_outside), 0, mean), pt.where(hold(is_outside), 1, sd)
        if parameter == SIGMA:  # which the data always pin down
            sketch = OwnRegressions(spec.grid, spec.scaling).sketch_of_log_sigma()
            sketch = np.multiply(sketch, ~is_outside)
        latent = people_around(f"{name}_latent", mean, sd, (spec.unit_dim, *dims), *sketch)

        value = self._value(parameter, latent)
        if is_outside.any():
            value = perfect.with_perfect_values(spec, hold, name, latent, value)
        setattr(self.values, name, value)
        self._means[name] = self._value(parameter, population.at(spec.design(parameter).grid))

    def _value(self, parameter: Parameter, latent: Any) -> Any:
        spec, hold = self._spec, self._hold
        units = hold(spec.scaling.centre), hold(spec.scaling.spread)
        if parameter.name == "s" and spec.variant.is_built_in:  # one compilation for any ceiling
            return hold(spec.variant.s_max) * replace(parameter, range=(0, 1)).value(latent, *units)
        return parameter.value(latent, *units)

    def _add_weights(self, probe: SimpleNamespace) -> Weights:
        process, alpha, remembered = self._spec.process, None, None
        if isinstance(process, Blend):
            alpha = self.values.alpha
            if not process.exemplar.has("weights"):
                remembered = process.exemplar.expected(probe, self.values.for_probes())
        population = self._population(WEIGHTS, ("weight",))
        weights = Weights(self._spec, self._hold, population, alpha, remembered)
        self._means |= weights.in_units(weights.population_means())
        return weights

    def set_weights(self, standardised: Any) -> None:
        """Give `values` its `w0` and `w`."""
        assert self.weights
        self.values = self.values.replace(**self.weights.in_units(standardised))

    def name_all(self) -> ParameterValues:
        """Name what is reported. Returns `values` as those variables, so that `pm.do` acts."""
        spec, named = self._spec, {}
        coords, places = spec.person_layout
        unit = np.full([len(labels) for labels in coords.values()], -1)
        unit[places] = np.arange(len(places[0]))
        for name, parameter in spec.reported.items():
            mean, value, design = (
                self._means[name],
                getattr(self.values, name),
                spec.design(parameter),
            )
            cue = ("cue",) * (value.ndim - 1)
            cells = mean[: len(design.cells)]
            pm.Deterministic(f"{name}_mean", cells.T, dims=(*cue, spec.dim(parameter, "condition")))
            if design.contrasts:
                effects = np.array([contrast.weights for contrast in design.contrasts]) @ mean
                dims = (*cue, spec.dim(parameter, "contrast"))
                pm.Deterministic(f"{name}_effect", effects.T, dims=dims)
            if spec.study.within:  # NaN for a person who lacks a cell
                value = pt.concatenate([value, value[:1] * np.nan])[unit]
            value = pm.Deterministic(name, value, dims=(*coords, *cue))
            named[name] = value[places] if spec.study.within else value
        return ParameterValues(**named)
