"""The priors of the hierarchical model, for standardised judgments and cues."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from bayes_judgment.data import DataError
from bayes_judgment.inference.bayes.priors import Prior, Priors, PriorSlot

if TYPE_CHECKING:
    from bayes_judgment.rulexj.model import RulExJ


@dataclass(frozen=True)
class Family:
    """Parameters that share a formula, a link and priors: `<name>_intercept`, `<name>_sd`, ..."""

    name: str
    formula: str
    scale: str  # what the priors are about
    intercept: tuple[float, float] = (0.0, 1.0)
    effect: float = 1.0
    sd: Prior | None = Prior("HalfNormal", (1.0,))
    dims: tuple[str, ...] = ()


ALPHA = Family("alpha", "alpha", "probit(mean alpha)")
S = Family("s", "s", "probit(mean s / s_max)", sd=Prior("HalfNormal", (0.5,)))
SIGMA = Family("sigma", "sigma", "log(median sigma / SD of the judgments)", intercept=(-1.0, 1.5))
RECALL = Family("recall", "s", "probit(mean recall)")
PERFECT = Family(
    "perfect", "alpha", "probit(share of perfect responders)", sd=None, dims=("perfect_by",)
)
WEIGHTS = Family(
    "weights",
    "weights",
    "a cue's slope in the mean judgments, less the pooled slope",
    effect=0.5,
    # The data see this spread times α. A prior that is flat near them would favour a high α in
    # whichever condition is too noisy to show the spread, once for each weight.
    sd=Prior("LogNormal", (-2.7, 1.25)),
    dims=("weight",),
)
ATTENTION = Family(
    "attention",
    "s",
    "log attention contrasts",
    effect=0.5,
    sd=Prior("HalfNormal", (0.5,)),
    dims=("attention_contrast",),
)


def families(model: RulExJ) -> list[Family]:
    """Those that the model's variant has."""
    variant = model.variant
    has_alpha = variant.process in ("blend", "mixture")
    present = {
        ALPHA: has_alpha,
        S: variant.process != "rule" and variant.attention != "tied",
        SIGMA: True,
        RECALL: variant.recall,
        WEIGHTS: variant.process != "exemplar" or variant.attention == "tied",
        ATTENTION: variant.attention == "free" and len(model.study.cues) > 1,
        PERFECT: has_alpha,
    }
    return [family for family, is_present in present.items() if is_present]


def model_priors(model: RulExJ) -> Priors:
    """The model's priors by name, with the user's overrides."""
    study, slots = model.study, {}
    for family in families(model):
        name, scale = family.name, family.scale
        slots[f"{name}_intercept"] = PriorSlot(Prior("Normal", family.intercept), scale)
        if study.designs[family.formula].terms:
            effect = Prior("Normal", (0.0, family.effect))
            slots[f"{name}_difference"] = PriorSlot(effect, "between two levels, or per SD")
        if family.sd is not None:
            spread, positive = family.sd, (0.0, math.inf)
            slots[f"{name}_sd"] = PriorSlot(spread, "between people", positive)
            if study.within:
                slots[f"{name}_within_sd"] = PriorSlot(spread, "between a person's cells", positive)
    chosen = Priors(slots, model.priors)
    for family in families(model):
        name, terms = f"{family.name}_difference", study.designs[family.formula].terms
        if (
            any(len(places) > 1 for places in terms.values())
            and abs(chosen[name].quantile(0.5)) > 1e-9
        ):
            raise DataError(
                f"The prior {name!r} must be centred on 0: with three or more levels, a difference "
                "has no one direction."
            )
    return chosen
