"""The priors of the hierarchical model, for standardised judgments and cues."""

import math
from collections.abc import Mapping
from typing import Any

from bayes_judgment.data import DataError
from bayes_judgment.inference.bayes.priors import Prior, Priors, PriorSlot
from bayes_judgment.judgment.data.study import Study
from bayes_judgment.judgment.parameters import Parameter
from bayes_judgment.judgment.variant import Variant

#: Not a person's parameter, but the share of people in each class of perfect responders.
#: One condition often has many and another none. A narrow prior would shrink that difference, and
#: with it the difference in mean α.
PERFECT = Parameter(
    "perfect",
    intercept="Normal(0, 1.5)",
    difference="Normal(0, 3)",
    meaning="probit(perfect responders' share)",
)
_POSITIVE = (0.0, math.inf)


def model_priors(study: Study, variant: Variant, overrides: Mapping[str, Any] | None) -> Priors:
    """The model's priors by name, with the user's overrides."""
    slots, must_be_centred = {}, []
    for each in [*variant.parameters, *[PERFECT] * variant.has_perfect_classes]:
        name, terms = each.name, study.designs[each.formula_among(study.designs)].terms
        slots[f"{name}_intercept"] = PriorSlot(Prior.read(each.intercept), each.scale_in_words)
        if terms:
            effect = Prior.read(each.difference)
            slots[f"{name}_difference"] = PriorSlot(effect, "between two levels, or per SD")
        if any(len(places) > 1 for places in terms.values()):
            must_be_centred.append(f"{name}_difference")
        if each != PERFECT:
            spread = Prior.read(each.sd, _POSITIVE)
            slots[f"{name}_sd"] = PriorSlot(spread, "between people", _POSITIVE)
            if study.within:
                slots[f"{name}_within_sd"] = PriorSlot(
                    spread, "between a person's cells", _POSITIVE
                )
    chosen = Priors(slots, overrides)
    for name in must_be_centred:
        if abs(chosen[name].quantile(0.5)) > 1e-9:
            raise DataError(
                f"The prior {name!r} must be centred on 0: with three or more levels, a difference "
                "has no one direction."
            )
    return chosen
