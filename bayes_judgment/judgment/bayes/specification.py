"""All that decides the hierarchical model: the study, the variant and the priors."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bayes_judgment.inference.bayes.priors import Priors
from bayes_judgment.inference.formula import Design
from bayes_judgment.judgment.bayes.grid import ProbeGrid
from bayes_judgment.judgment.bayes.scaling import Perfect, Scaling
from bayes_judgment.judgment.data.study import Study
from bayes_judgment.judgment.own_checks import check_on_grid
from bayes_judgment.judgment.parameters import Parameter
from bayes_judgment.judgment.processes.base import Features, Process
from bayes_judgment.judgment.processes.rule import WEIGHTS
from bayes_judgment.judgment.variant import Variant


@dataclass(frozen=True, eq=False)
class Specification:
    """With what follows from those three: units of measurement, dimensions and their labels."""

    study: Study
    variant: Variant
    priors: Priors

    @property
    def process(self) -> Process:
        return self.variant.process

    @cached_property
    def scaling(self) -> Scaling:
        return Scaling.of(self.study)

    @cached_property
    def perfect(self) -> Perfect:
        return Perfect.of(self.study, self.variant, self.scaling)

    @cached_property
    def grid(self) -> ProbeGrid:
        return ProbeGrid.of(self.study, by_cue=self.variant.attention != "equal")

    @cached_property
    def features(self) -> Features:
        if not self.variant.is_built_in:
            check_on_grid(self.process, self.study, self.grid.stimuli, self.grid.pattern_column)
        if self.variant.retrieval:  # which needs each exemplar's own similarity
            return self.process.features(self.grid.stimuli)
        return self.process.features_to_sample_with(self.grid.stimuli)

    def formula_name(self, parameter: Parameter) -> str:
        """Its key in `study.designs`."""
        return parameter.formula_among(self.study.designs)

    def design(self, parameter: Parameter) -> Design:
        return self.study.designs[self.formula_name(parameter)]

    def dim(self, parameter: Parameter, kind: str) -> str:
        """The dimension of its "condition" or "contrast": α's, if it has the same formula."""
        is_usual = self.design(parameter).text == self.study.designs["alpha"].text
        return kind if is_usual else f"{self.formula_name(parameter)}_{kind}"

    @cached_property
    def reported(self) -> dict[str, Parameter]:
        """The parameters under the names that users see, which splits the weights in two."""
        return {
            name: each
            for each in self.variant.parameters
            for name in (("w0", "w") if each == WEIGHTS else (each.name,))
        }

    @property
    def unit_dim(self) -> str:
        """The dimension with an entry for each unit."""
        return "participant_cell" if self.study.within else "participant"

    @cached_property
    def person_layout(self) -> tuple[dict[str, list[str]], tuple[np.ndarray, ...]]:
        """The dimensions in which people's parameters are reported, and each unit's place there."""
        study = self.study
        if not study.within:
            return {"participant": list(study.ids)}, (study.unit_person,)
        labels = study.units[study.within].astype(str).agg(", ".join, axis=1)
        if not study.shares_cells:
            labels = (labels.groupby(study.unit_person).cumcount() + 1).astype(str)
        place, cells = labels.factorize()
        return {"participant": list(study.ids), "within": list(cells)}, (study.unit_person, place)

    @cached_property
    def coords(self) -> dict[str, Any]:
        """The labels of every dimension of the PyMC model."""
        study = self.study
        cells = study.units[["participant", *study.within]].astype(str)
        coords: dict[str, Any] = self.person_layout[0] | {
            self.unit_dim: [", ".join(row) for row in cells.itertuples(index=False)],
            "cue": list(study.cues),
            "weight": ["w0", *(f"w_{cue}" for cue in study.cues)],
            "perfect_by": list(self.perfect.classes),
            "alpha_coefficient": study.designs["alpha"].coefficients[1:],
        }
        for parameter in self.variant.parameters:
            design = self.design(parameter)
            coords |= parameter.latent_axis(study.cues) | {
                f"{self.formula_name(parameter)}_coefficient": design.coefficients[1:],
                self.dim(parameter, "condition"): design.cell_labels,
                self.dim(parameter, "contrast"): [each.label for each in design.contrasts],
            }
        return {dim: labels for dim, labels in coords.items() if labels}
