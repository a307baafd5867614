"""The exemplar module: the learned criterion values, weighted by their similarity to the probe."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayes_judgment.judgment.array_math import weighted_sum
from bayes_judgment.judgment.equations import beyond_nearest, exemplar_judgment, similarity
from bayes_judgment.judgment.parameters import Parameter
from bayes_judgment.judgment.processes.base import Features, Process, Stimuli
from bayes_judgment.judgment.processes.rule import WEIGHTS
from bayes_judgment.judgment.processes.shared_distances import on_shared_distances

#: Tied attention has no s of its own: similarity is exp(-distance).
_TIED_S = np.exp([-1.0])


@dataclass(frozen=True)
class _Attention(Parameter):
    """One value per cue, with a mean of 1. People are normal in contrasts of its logarithm."""

    cues: int = 2
    link = "log"

    def latent_axis(self, cues: Sequence[str]) -> dict[str, list[Any]]:
        return {"attention_contrast": list(range(self.cues - 1))}

    def value(self, latent: Any, centre: Any, spread: Any) -> Any:
        from scipy.linalg import helmert

        # Helmert's contrasts are orthonormal, so no order of the cues is special.
        unscaled = np.exp(latent @ (helmert(self.cues) / np.sqrt(2)))
        return self.cues * unscaled / unscaled.sum(axis=-1, keepdims=True)


class Exemplar(Process):
    name = "exemplar"
    words = "the exemplar module of RulEx-J (Bröder, Gräf & Kieslich, 2017)"

    def __init__(self, attention: str = "equal", s_max: float = 0.5, cues: int = 2) -> None:
        self.attention = "equal" if attention == "free" and cues == 1 else attention
        s = Parameter(
            "s",
            range=(0, s_max),
            sd="HalfNormal(0.5)",
            formula="s",
            meaning="probit(mean s / s_max)",
        )
        shares = _Attention(
            "attention",
            cues,
            per_cue=True,
            # Many free values could mimic what everyone knows about single probes, in many ways.
            # So past five cues, the mean's whole departure from equal attention grows no more.
            intercept=f"Normal(0, {2 / max(cues - 1, 4) ** 0.5:.2f})",
            difference="Normal(0, 0.5)",
            sd="HalfNormal(0.5)",
            formula="s",
            meaning="log attention contrasts",
        )
        self.parameters = {"equal": (s,), "free": (s, shares), "tied": (WEIGHTS,)}[self.attention]

    def expected(self, probe: Any, person: Any) -> Any:
        return exemplar_judgment(self.similarities(probe, person), probe.criterion, probe.count)

    def similarities(self, probe: Any, person: Any) -> Any:
        """Of each exemplar, relative to the nearest."""
        if self.attention == "equal":
            return similarity(person.s, probe.distance)
        s, attention = self.s_and_attention(probe, person)
        if hasattr(probe, "squares"):
            # The constant keeps the gradient finite where a probe is an exemplar.
            distance = np.sqrt(weighted_sum(probe.squares, attention[..., None, :]) + 1e-24)
        else:
            distance = weighted_sum(probe.differences, attention[..., None, :])
        return similarity(s, beyond_nearest(distance))

    def s_and_attention(self, probe: Any, person: Any) -> tuple[Any, Any]:
        """Where attention differs between cues. It multiplies their differences, or the squares."""
        if self.attention == "free":
            return person.s, person.attention
        return _TIED_S, person.w**2 if hasattr(probe, "squares") else abs(person.w)

    def features(self, stimuli: Stimuli) -> Features:
        # The weights that tied attention borrows are in the cues' own units.
        unit = np.ones_like(stimuli.cue_unit) if self.attention == "tied" else stimuli.cue_unit
        by_cue = (
            np.abs(stimuli.probes[..., None, cue] - stimuli.exemplars[..., cue]) / unit[cue]
            for cue in range(len(unit))
        )
        learned = {"criterion": stimuli.criterion * stimuli.count, "count": stimuli.count}
        power, name = (2, "squares") if stimuli.is_euclidean else (1, "differences")
        if self.attention == "equal":
            distance = sum(each**power for each in by_cue) ** (1 / power)
            return learned | {"distance": beyond_nearest(distance)}
        return learned | {name: np.stack(list(by_cue), axis=-1) ** power}

    def features_to_sample_with(self, stimuli: Stimuli) -> Features:
        features = self.features(stimuli)
        return on_shared_distances(**features) if self.attention == "equal" else features
