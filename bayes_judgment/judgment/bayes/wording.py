"""The Bayesian fit in words: the answer, notes, captions and methods."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import pandas as pd

from bayes_judgment.data import listing
from bayes_judgment.judgment.bayes.specification import Specification
from bayes_judgment.judgment.parameters import Parameter
from bayes_judgment.judgment.wording import exemplars_in_words
from bayes_judgment.results.posterior import evidence_in_words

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
OWN_CAPTIONS = {
    "conditions": "Population means with 95% intervals. A parameter with a log link, such as "
    "sigma, is the median person's.",
    "sensitivity": "The Bayes factors under narrower and wider priors on the effect.",
    "other_effects": "The contrasts of the noise.",
    "participants": CAPTIONS["participants"].replace(" (medians for the weights)", ""),
}
_MEANING_OF_ALPHA = {
    "rulexj": ", the rule's share of a judgment,",
    "mixture": ", the share of trials judged by rule,",
}


def _estimate(row: pd.Series) -> str:
    return f"{row['mean']:.2f} (95% interval {row['low']:.2f} to {row['high']:.2f})"


def answer(spec: Specification, tables: Mapping[str, pd.DataFrame]) -> list[str]:
    """Mean α, or each parameter of a user's process, and whether it differs between conditions."""
    if not (parameters := spec.variant.main_parameters):
        name = spec.process.name
        return [f"The {name}-only model has no alpha. Weigh it against others with az.compare."]
    return [sentence for each in parameters for sentence in _about(spec, each, tables)]


def _about(
    spec: Specification, parameter: Parameter, tables: Mapping[str, pd.DataFrame]
) -> list[str]:
    def rows(table: str, name: str) -> pd.DataFrame:
        return tables[table][tables[table]["parameter"] == name]

    name, design, sentences = parameter.name, spec.design(parameter), []
    meaning = _MEANING_OF_ALPHA.get(spec.process.name, "")
    centre = "Median" if parameter.link == "log" else "Mean"
    for column in parameter.columns(spec.study.cues):
        cells = rows("conditions", column)
        if len(cells) > _MOST_CELLS:
            lowest, highest = cells["mean"].min(), cells["mean"].max()
            means = f"runs from {lowest:.2f} to {highest:.2f} across conditions"
        else:
            means = "is " + "; ".join(
                " for ".join(filter(None, [_estimate(row), design.cell_in_words(cell)]))
                for cell, (_, row) in enumerate(cells.iterrows())
            )
        sentences.append(f"{centre} {column}{meaning} {means}.")
    for term in design.terms:
        test = rows("terms", name).set_index("term").loc[term]
        sentence = (
            f"Effect of {term} on {name}: {evidence_in_words(test['bf10'], test['bf10_is_bound'])}."
        )
        labels = [contrast.label for contrast in design.contrasts if contrast.term == term]
        if len(design.terms[term]) == 1 and not parameter.per_cue:
            effect = rows("effects", name).set_index("contrast").loc[labels[0]]
            sentence += f" The contrast {labels[0]} is {_estimate(effect)}."
        sentences.append(sentence)
    return sentences


def notes(spec: Specification, tables: Mapping[str, pd.DataFrame]) -> list[str]:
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
    if not spec.variant.is_built_in:
        return found
    alpha = tables["conditions"].query("parameter == 'alpha'")
    if (widest := (alpha["high"] - alpha["low"]).max()) > _VAGUE_INTERVAL:
        found.append(
            f"The data tell little about mean alpha: an interval is {widest:.2f} wide, and the "
            "prior pulls such a mean toward 0.5."
        )
    if spec.process.name == "rulexj" and alpha["mean"].min() < _LITTLE_RULE:
        found.append(
            "Where mean alpha is near 0 the rule hardly shows, so its weights mean little."
        )
    return found


def _priors_units(spec: Specification) -> str:
    if spec.variant.is_built_in:
        return "With cues and judgments standardised"
    names = " and ".join(x.name for x in spec.variant.parameters if x.in_judgment_units)
    return f"With {names} standardised as the judgments, and all else in the data's units"


def methods(spec: Specification, perfect: Sequence[str]) -> str:
    """What was fitted, under which priors."""
    study, variant = spec.study, spec.variant
    parts = [f"noise was {variant.noise.words}"]
    if study.step:
        parts[0] += f", with the variance of rounding to {study.step:g} added"
    remembers = variant.is_built_in and spec.process.name != "rule"
    if remembers:
        attention = {"equal": "equal", "free": "free per cue", "tied": "tied to the rule's weights"}
        parts.append(f"attention was {attention[variant.attention]}")
        parts += [f"s lay below {variant.s_max:g}"] * (variant.attention != "tied")
    if variant.scale:
        parts.append("judgments at {:g} and {:g} counted as censored".format(*variant.scale))
    parts += ["trained exemplars could be recalled directly"] * variant.recall
    if count := sum(map(bool, perfect)):
        counted = ", counted in mean alpha" * variant.has_perfect_classes
        parts.append(f"the {count} perfect fits formed classes of their own{counted}")
    links = {"probit": "the probit scale", "log": "the log scale", "identity": "their own scale"}
    scales = [
        f"on {words} for {' and '.join(names)}"
        for link, words in links.items()
        if (names := [x.name for x in variant.parameters if x.link == link])
    ]
    formulas = "; ".join(f"{x.name} ~ {spec.design(x).text}" for x in variant.parameters)
    priors = "; ".join(
        f"{name} ~ {prior}"
        for name, prior in spec.priors.items()
        if count or not name.startswith("perfect_")
    )
    sentences = [
        f"We fitted {spec.process.words} as a hierarchical Bayesian model to "
        f"{len(study.trial_judgment):,} judgments of {len(study.ids)} participants.",
        f"People were normal around group means: {', '.join(scales)}.",
        f"The means followed these formulas: {formulas}.",
        f"In this model, {'; '.join(parts)}.",
        exemplars_in_words(study, variant.attention) if remembers else "",
        f"{_priors_units(spec)}, the priors were: {priors}.",
    ]
    if spec.process.has("weights"):
        sentences.append(
            "The weights' intercept and difference apply to each cue's slope in the mean "
            "judgments, less the pooled slope."
            + " Their SD applies to the weights times mean alpha."
            * (spec.process.name == "rulexj")
        )
    return " ".join(filter(None, sentences))
