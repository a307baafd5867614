"""The Bayesian fit in words: the answer, notes, captions and methods."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import pandas as pd

from bayes_judgment.data import listing
from bayes_judgment.inference.bayes.posterior import evidence_in_words
from bayes_judgment.rulexj.model import RulExJ

_MOST_CELLS = 6
_VAGUE_INTERVAL = 0.4
_LITTLE_RULE = 0.15
CAPTIONS = {
    "effects": "Differences between population means, with 95% intervals. p_positive is the "
    "probability that a difference is above zero. bf10 is the Bayes factor for a difference; with "
    "bf10_is_bound it is larger than the draws can tell.",
    "conditions": "Population means with 95% intervals. Alpha is 1 for a pure rule and 0 for "
    "exemplars alone. Perfect responders count in alpha, but not in the others. Sigma is "
    "the median person's, and weights are posterior medians.",
    "terms": "Bayes factors against the model without that term. bf10_error is the relative Monte "
    "Carlo error.",
    "sensitivity": "The Bayes factors for alpha under narrower and wider priors on the effect.",
    "other_effects": "The other parameters' contrasts. The weights have no Bayes factor.",
    "stability": "The correlation of people's alpha between within-person cells.",
    "participants": "Posterior means (medians for the weights) and 95% intervals. Each estimate "
    "borrows from the group, so do "
    "not run further tests on these values.",
    "learning_screen": "The correlation of judgments with the criterion. Nobody was left out.",
}


def _estimate(row: pd.Series) -> str:
    return f"{row['mean']:.2f} (95% interval {row['low']:.2f} to {row['high']:.2f})"


def answer(model: RulExJ, tables: Mapping[str, pd.DataFrame]) -> list[str]:
    """Mean α, and whether it differs between conditions."""
    process, design = model.variant.process, model.study.designs["alpha"]
    if process in ("rule", "exemplar"):
        return [f"The {process}-only model has no alpha. Weigh it against others with az.compare."]
    cells = tables["conditions"].query("parameter == 'alpha'")
    share = (
        "the share of trials judged by rule"
        if process == "mixture"
        else "the rule's share of a judgment"
    )
    if len(cells) > _MOST_CELLS:
        means = (
            f"runs from {cells['mean'].min():.2f} to {cells['mean'].max():.2f} across conditions"
        )
    else:
        named = [
            " for ".join(filter(None, [_estimate(row), design.cell_in_words(cell)]))
            for cell, (_, row) in enumerate(cells.iterrows())
        ]
        means = f"is {'; '.join(named)}"
    sentences = [f"Mean alpha, {share}, {means}."]
    for term in design.terms:
        test = tables["terms"].query("parameter == 'alpha'").set_index("term").loc[term]
        sentence = (
            f"Effect of {term} on alpha: {evidence_in_words(test['bf10'], test['bf10_is_bound'])}."
        )
        labels = [contrast.label for contrast in design.contrasts if contrast.term == term]
        if len(design.terms[term]) == 1:
            effect = tables["effects"].set_index("contrast").loc[labels[0]]
            sentence += f" The contrast {labels[0]} is {_estimate(effect)}."
        sentences.append(sentence)
    return sentences


def notes(model: RulExJ, tables: Mapping[str, pd.DataFrame]) -> list[str]:
    """Perfect responders, and estimates that rest mostly on the priors."""
    people, found = tables["participants"], []
    modules = {"rule": "the rule", "exemplar": "the nearest exemplars"}
    for name, module in modules.items():
        if len(members := people.loc[people["perfect"] == name, "participant"].unique()):
            found.append(
                f"Fitted by {module} to within the recording step: {listing(members)}. "
                "These perfect responders have their own priors, and count in mean alpha. "
                "Alpha's Bayes factors also test whether their share differs."
            )
    if tables["conditions"]["mean"].isna().any():
        found.append(
            "A condition of perfect responders alone has no group means but that of alpha."
        )
    alpha = tables["conditions"].query("parameter == 'alpha'")
    if (widest := (alpha["high"] - alpha["low"]).max()) > _VAGUE_INTERVAL:
        found.append(
            f"The data tell little about mean alpha: an interval is {widest:.2f} wide, and the "
            "prior pulls such a mean toward 0.5."
        )
    if model.variant.process == "blend" and alpha["mean"].min() < _LITTLE_RULE:
        found.append(
            "Where mean alpha is near 0 the rule hardly shows, so its weights mean little."
        )
    return found


def methods(model: RulExJ, perfect: Sequence[str]) -> str:
    """What was fitted, under which priors."""
    study, variant = model.study, model.variant
    process = {
        "blend": "RulEx-J",
        "rule": "the rule module of RulEx-J",
        "exemplar": "the exemplar module of RulEx-J",
        "mixture": "a trial-wise mixture of the two modules of RulEx-J",
    }[variant.process]
    noise = "normal" if variant.noise == "normal" else "Student-t with 4 degrees of freedom"
    parts = [f"noise was {noise}"]
    if study.step:
        parts[0] += f", with the variance of rounding to {study.step:g} added"
    if variant.process != "rule":
        attention = {"equal": "equal", "free": "free per cue", "tied": "tied to the rule's weights"}
        parts.append(f"attention was {attention[variant.attention]}")
        parts += [f"s lay below {variant.s_max:g}"] * (variant.attention != "tied")
    if variant.scale:
        parts.append("judgments at {:g} and {:g} counted as censored".format(*variant.scale))
    parts += ["trained exemplars could be recalled directly"] * variant.recall
    if count := sum(map(bool, perfect)):
        parts.append(f"the {count} perfect fits formed classes of their own, counted in mean alpha")
    formulas = "; ".join(f"{name} ~ {design.text}" for name, design in study.designs.items())
    priors = "; ".join(
        f"{name} ~ {prior}"
        for name, prior in model.priors_in_use().items()
        if count or not name.startswith("perfect")
    )
    return (
        f"We fitted {process} (Bröder, Gräf & Kieslich, 2017) as a hierarchical Bayesian model to "
        f"{len(study.trial_judgment):,} judgments of {len(study.ids)} participants. People were "
        "normal around group means: on the probit scale for alpha and s, and on the log scale for "
        f"the noise SD. The means followed these formulas: {formulas}. In this model, "
        f"{'; '.join(parts)}. With cues and judgments standardised, the priors were: {priors}. The "
        "weights' intercept and difference apply to each cue's slope in the mean judgments, "
        "less the pooled slope. In a blend, their SD applies to the weights times mean alpha."
    )
