"""The hierarchical model's variables, and where the compiled density finds each."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from bayes_judgment.inference.bayes.target import STANDARD_NORMAL, Block, Target
from bayes_judgment.inference.formula import Design
from bayes_judgment.rulexj.bayes import packed, priors
from bayes_judgment.rulexj.bayes.kernel import arrays, general, normal
from bayes_judgment.rulexj.bayes.priors import Family
from bayes_judgment.rulexj.bayes.scaling import Perfect, Scaling
from bayes_judgment.rulexj.variant import CHOICES

if TYPE_CHECKING:
    from bayes_judgment.rulexj.model import RulExJ

_CLASS_LAYERS = {"rule": arrays.PERFECT_RULE, "exemplar": arrays.PERFECT_MEMORY}


def _shares(group: np.ndarray, is_perfect: np.ndarray) -> np.ndarray:
    """Each unit's share in its group's mean. Perfect responders count only where they are alone."""
    counts = ~is_perfect | (np.bincount(group, ~is_perfect) == 0)[group]
    return counts / np.bincount(group, counts)[group]


@dataclass(frozen=True, eq=False)
class Layout:
    """A model with the scaling and the classes that its priors depend on."""

    model: RulExJ
    scaling: Scaling
    perfect: Perfect

    @classmethod
    def of(cls, model: RulExJ) -> Layout:
        scaling = Scaling.of(model.study)
        return cls(model, scaling, Perfect.of(model.study, model.variant, scaling))

    @cached_property
    def families(self) -> list[Family]:
        present = priors.families(self.model)
        return [each for each in present if each is not priors.PERFECT or self.perfect.classes]

    @property
    def integrates_weights(self) -> bool:
        variant = self.model.variant
        is_normal = variant.noise == "normal" and not (variant.scale or variant.recall)
        return is_normal and variant.process != "mixture" and variant.attention == "equal"

    @property
    def kernels(self) -> Any:
        return normal if self.integrates_weights else general

    def design(self, family: Family) -> Design:
        return self.model.study.designs[family.formula]

    def layers(self, family: Family) -> list[int]:
        """The rows of the kernel's arrays that hold the family."""
        n_weights = len(self.model.study.cues) + 1
        after_weights = arrays.WEIGHTS + n_weights
        return {
            priors.ALPHA: [arrays.ALPHA],
            priors.S: [arrays.S],
            priors.SIGMA: [arrays.SIGMA],
            priors.RECALL: [arrays.RECALL],
            priors.PERFECT: [_CLASS_LAYERS[name] for name in self.perfect.classes],
            priors.WEIGHTS: list(range(arrays.WEIGHTS, after_weights)),
            priors.ATTENTION: list(range(after_weights, after_weights + n_weights - 2)),
        }[family]

    @cached_property
    def unit_labels(self) -> list[str]:
        study = self.model.study
        cells = study.units[["participant", *study.within]].astype(str)
        return [", ".join(row) for row in cells.itertuples(index=False)]

    @cached_property
    def coords(self) -> dict[str, list[Any]]:
        study = self.model.study
        coefficients = {
            f"{formula}_coefficient": design.coefficients[1:]
            for formula, design in study.designs.items()
        }
        return coefficients | {
            "participant": list(study.ids),
            "participant_cell": self.unit_labels,
            "weight": ["w0", *(f"w_{cue}" for cue in study.cues)],
            "attention_contrast": list(range(len(study.cues) - 1)),
            "perfect_by": list(self.perfect.classes),
        }

    @cached_property
    def blocks(self) -> list[tuple[Family, int, Block]]:
        """Each variable with its family and its column of `Hierarchy.places`."""
        known, blocks = self.model.priors_in_use(), []
        is_within = bool(self.model.study.within)
        for family in self.families:
            coefficient = (f"{family.formula}_coefficient",)
            parts = [
                ("intercept", arrays.INTERCEPT, ()),
                ("difference", arrays.EFFECTS, coefficient),
            ]
            if is_within:
                parts += [("sd", arrays.PERSON_SD, ()), ("within_sd", arrays.UNIT_SD, ())]
                raw = [("person_raw", arrays.PERSON_RAW, ("participant",))]
                own = ("cell_raw", arrays.UNIT_RAW, ("participant_cell",))
            else:
                parts += [("sd", arrays.UNIT_SD, ())]
                raw, own = [], ("person_raw", arrays.UNIT_RAW, ("participant",))
            parts = [part for part in parts if f"{family.name}_{part[0]}" in known]
            if family.sd is not None:
                parts += (
                    raw if family is priors.WEIGHTS and self.integrates_weights else [*raw, own]
                )
            # Tied attention ignores a weight's sign, so a chain that starts on the wrong one stays.
            is_tied = family is priors.WEIGHTS and self.model.variant.attention == "tied"
            jitter = 0.1 if is_tied else 1.0
            for suffix, column, dims in parts:
                name = f"{family.name}_{suffix}"
                prior = known.get(name, STANDARD_NORMAL)
                blocks.append((family, column, Block(name, prior, family.dims + dims, jitter)))
        return blocks

    def _hierarchy(self, shell: Target) -> arrays.Hierarchy:
        study = self.model.study
        n_layers, n_units = arrays.WEIGHTS + 2 * len(study.cues), len(study.units)
        n_layers -= 0 if priors.ATTENTION in self.families else len(study.cues) - 1
        n_effects = max(len(design.coefficients) for design in study.designs.values()) - 1
        places = np.full((n_layers, 7), arrays.ABSENT)
        design = np.zeros((n_layers, n_effects, n_units))
        for family, column, block in self.blocks:
            layers, place = self.layers(family), shell.slices[block.name]
            places[layers, column] = range(place.start, place.stop)[
                :: (place.stop - place.start) // len(layers)
            ]
            effects = self.design(family).matrix[:, 1:].T
            design[layers, : len(effects)], places[layers, arrays.N_EFFECTS] = effects, len(effects)
        signs = np.zeros((n_layers, n_units), dtype=np.int64)
        signs[arrays.ALPHA] = self.perfect.alpha_sign
        signs[arrays.S, self.perfect.rule] = arrays.UNKNOWN
        signs[arrays.S, self.perfect.memory] = arrays.NEAR_ZERO
        signs[arrays.SIGMA, self.perfect.either] = arrays.NEAR_ZERO
        for name, members in self.perfect.classes.items():
            signs[_CLASS_LAYERS[name]] = members
        return arrays.Hierarchy(
            places,
            design,
            np.ascontiguousarray(study.unit_person, dtype=np.int64).copy(),
            1 / np.bincount(study.unit_person)[study.unit_person],
            signs,
            arrays.Centring(*np.zeros((2, n_layers, len(study.ids)))),
            arrays.Centring(*np.zeros((2, n_layers, n_units))),
        )

    @cached_property
    def target(self) -> Target:
        """The posterior in its plain, non-centred form."""
        study, variant, scaling = self.model.study, self.model.variant, self.scaling
        blocks = [block for _, _, block in self.blocks]
        coords = {dim: self.coords[dim] for block in blocks for dim in block.dims}
        probes, pooled = packed.probe_arrays(study, variant, scaling), scaling.pooled_weights
        if priors.WEIGHTS not in self.families:
            probes, pooled = (
                probes._replace(cues=probes.cues[:, :0], gram=probes.gram[:0, :0]),
                pooled[:0],
            )
        cell = np.unique(study.designs["weights"].unit_cell, return_inverse=True)[1]
        cell_share = _shares(cell, self.perfect.either)
        data = arrays.Data(
            self._hierarchy(Target(blocks, coords, None, ())),
            packed.memory_arrays(study, variant, scaling),
            probes,
            packed.trial_arrays(study, variant, scaling),
            CHOICES["process"].index(variant.process),
            CHOICES["attention"].index(variant.attention),
            scaling.floor / scaling.spread,
            pooled,
            packed.regression(probes, cell, cell_share, variant),
            cell,
            cell_share,
            _shares(0 * cell, self.perfect.either),
            int(cell.max()) + 1,
        )
        return Target(blocks, coords, self.kernels.log_density, data)
