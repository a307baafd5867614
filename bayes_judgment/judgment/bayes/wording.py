"""The Bayesian fit in words: the answer, notes, captions and methods."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from bayes_judgment.data import listing
from bayes_judgment.judgment.bayes.specification import Specification
from bayes_judgment.judgment.parameters import Parameter
from bayes_judgment.judgment.wording import exemplars_in_words, variant_in_words
from bayes_judgment.results.data_in_words import joined_by_and
from bayes_judgment.results.posterior import evidence_in_words

_MOST_CELLS = 6
_VAGUE_INTERVAL = 0.4
_LITTLE_RULE = 0.15
# When a limit is lifted: in mean α, or at an end of its interval. Short chains weigh a second mode
# badly, so it may show in an end alone.
_DECISIVE_SHIFT = 0.1
_IMPLAUSIBLE_DISTANCE = 4.0
_FLAT_SIMILARITY = 0.75
CAPTIONS = {
    "effects": "Differences between population means, with 95% intervals. The Bayes factor is for "
    "a difference; with bf10_is_bound it is larger than the draws can tell.",
    "conditions": "Population means with 95% intervals. Alpha is 1 for a pure rule and 0 for "
    "exemplars alone. Perfect responders count in alpha, but not in the others. Sigma is "
    "the median person's, and weights are posterior medians.",
    "limits": "Mean alpha with the limit on the rule lifted, or with s up to 1, and how far that "
    "moved it. The values are rough.",
    "terms": "Bayes factors against the model without that term. bf10_error is the relative Monte "
    "Carlo error.",
    "sensitivity": "The Bayes factors for alpha under narrower and wider priors on the effect.",
    "other_effects": "The other parameters' contrasts. The weights have no Bayes factor.",
    "stability": "The correlation of people's alpha between within-person cells.",
    "participants": "Posterior means (medians for the weights) and 95% intervals. Each estimate "
    "borrows from the group, so do not run further tests on these values.",
    "classification": "From each person's own judgments, under normal noise and equal attention. "
    "Alpha is the hierarchical estimate.",
    "learning_screen": "The correlation of judgments with the criterion. Nobody was left out.",
}
OWN_CAPTIONS = {
    "conditions": "Population means with 95% intervals. A parameter with a log link, such as "
    "sigma, is the median person's.",
    "sensitivity": "The Bayes factors under narrower and wider priors on the effect.",
    "other_effects": "The contrasts of the noise.",
    "participants": CAPTIONS["participants"].replace(" (medians for the weights)", ""),
}
_LIMITS = {
    "rule_limit": "the limit on the rule, short chains also sampled the model without it",
    "s_max": "the ceiling on s, short chains also sampled the model with a ceiling of 1",
}
_MEANING_OF_ALPHA = {
    "rulexj": ", the rule's share of a judgment,",
    "mixture": ", the share of trials judged by rule,",
}


def _estimate(row: pd.Series) -> str:
    return f"{row['mean']:.2f} (95% interval {row['low']:.2f} to {row['high']:.2f})"


def deciding_limits(spec: Specification, fitted: pd.DataFrame, lifted: pd.DataFrame) -> list[str]:
    """For each limit that moves mean α when it is lifted: the range that α could take."""
    variant, design, found = spec.variant, spec.study.designs["alpha"], []
    reasons = {
        "rule_limit": "The limit on the rule, and not the data, decides alpha. The fit gains from "
        "a rule with judgments far off the scale, so a blend of two plausible judgments may not "
        "describe these people. Without the limit",
        "s_max": f"The ceiling on s (s_max={variant.s_max:g}), and not the data, decides alpha. "
        "With s_max=1",
    }
    for limit, rows in lifted.groupby("limit", sort=False):
        other = rows.set_index("cell")
        shift = (other["mean"] - fitted["mean"]).abs()
        # Near 0 a small shift is a large factor, by which the weights then change.
        is_halved = (limit == "rule_limit") & (other["mean"] < fitted["mean"] / 2) & (shift > 0.05)
        ends = (other[["low", "high"]] - fitted[["low", "high"]]).abs().max(axis=1)
        is_decided = (shift > _DECISIVE_SHIFT) | (ends > _DECISIVE_SHIFT) | is_halved
        cells = shift[is_decided].nlargest(_MOST_CELLS).index
        parts = [
            f"from {fitted['mean'][cell]:.2f} to about {other['mean'][cell]:.2f}"
            + f" for {design.cell_in_words(cell)}" * bool(design.factors)
            + f", so it could lie anywhere from {min(fitted['low'][cell], other['low'][cell]):.2f} "
            f"to {max(fitted['high'][cell], other['high'][cell]):.2f}"
            for cell in sorted(cells)
        ]
        found += [f"{reasons[str(limit)]}, mean alpha moves {'; and '.join(parts)}."] * bool(parts)
    return found


def flat_similarity(spec: Specification, mean_s: np.ndarray) -> list[str]:
    """Where mean s, in each cell of its formula, is so high that α loses its meaning."""
    design = spec.study.designs["s"]
    cells = [
        f"{mean_s[cell]:.2f}" + f" for {design.cell_in_words(cell)}" * bool(design.factors)
        for cell in np.flatnonzero(mean_s > _FLAT_SIMILARITY)[:_MOST_CELLS]
    ]
    return [
        f"Mean s is {'; and '.join(cells)}. Near 1, every probe gets much the same exemplar "
        "judgment, so a pure rule fits as well as a blend. Alpha and its Bayes factors then say "
        "little about the use of a rule: report rule_share, from participants()."
    ] * bool(cells)


def implausible_rule(distance: float) -> list[str]:
    """For a fit with no limit on the rule, from how far its rules lie from the mean judgment."""
    return [
        f"The rule's own judgments lie {distance:.0f} SDs from the mean judgment, so alpha "
        "understates what the rule does: see rule_share. Fit again with the default `rule_limit`."
    ] * bool(distance > _IMPLAUSIBLE_DISTANCE)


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


def notes(
    spec: Specification, tables: Mapping[str, pd.DataFrame], tests_mean_alone: bool
) -> list[str]:
    """Perfect responders, and estimates that rest mostly on the priors."""
    people, found = tables["participants"], []
    modules = {"rule": "the rule", "exemplar": "the nearest exemplars"}
    for name, module in modules.items():
        if len(members := people.loc[people["perfect"] == name, "participant"].unique()):
            found.append(
                f"Fitted by {module} to within the recording step: {listing(members)}. "
                "These perfect responders have their own priors, and count in mean alpha."
                + " Alpha's Bayes factors also test whether their share differs."
                * (not tests_mean_alone)
            )
    if len(members := people.loc[people["perfect"] == "constant", "participant"].unique()):
        found.append(
            f"Always gave the same answer: {listing(members)}. They have no alpha, and count in "
            "no group mean."
        )
    if tables["conditions"]["mean"].isna().any():
        found.append(
            "A condition of perfect responders alone has no group means but that of alpha."
        )
    if not spec.variant.is_built_in:
        return found
    if "classification" in tables:
        guesses = (tables["classification"]["classified_as"] == "guessing") & (
            people["perfect"] == ""
        )
        if guesses.any():
            found.append(
                f"Guessing describes {listing(people['participant'][guesses].unique())} better "
                "than either module. Their alpha means nothing, but counts in the means: leave "
                "them out, or compare processes with process=[...]."
            )
    alpha = tables["conditions"].query("parameter == 'alpha'")
    if (widest := (alpha["high"] - alpha["low"]).max()) > _VAGUE_INTERVAL:
        found.append(
            f"The data tell little about mean alpha: an interval is {widest:.2f} wide, and the "
            "prior pulls such a mean toward 0.5."
        )
    if spec.process.name == "rulexj" and alpha["mean"].min() < _LITTLE_RULE:
        share = people["rule_share"].groupby(spec.study.designs["alpha"].unit_cell).median()
        share = share[share.index.isin(np.flatnonzero(alpha["mean"] < _LITTLE_RULE))].max()
        found.append(
            "Where mean alpha is near 0 the rule hardly shows, so its weights mean little."
            if not share >= _LITTLE_RULE
            else f"Mean alpha is near 0, yet the rule gives {share:.0%} of the variation in the "
            "median person's predictions there (rule_share)."
        )
    return found


def _priors_units(spec: Specification) -> str:
    if spec.variant.is_built_in:
        return "With cues and judgments standardised"
    names = " and ".join(x.name for x in spec.variant.parameters if x.in_judgment_units)
    if not names:
        return "In the data's units"
    return f"With {names} standardised as the judgments, and all else in the data's units"


def methods(
    spec: Specification, perfect: Sequence[str], tests_mean_alone: bool, lifted: Sequence[str]
) -> str:
    """What was fitted, under which priors. `lifted` names the limits that were checked."""
    study, variant = spec.study, spec.variant
    remembers = variant.is_built_in and spec.process.name != "rule"
    parts = variant_in_words(study, variant, remembers)
    if variant.limits_rule:
        parts.append(
            "a soft limit held the root-mean-square distance of each cell's rules from the mean "
            f"judgment near or below {variant.rule_limit:g} SDs of the judgments"
        )
    if constant := perfect.count("constant"):
        parts.append(f"the {constant} sets of constant answers counted in no group mean")
    if count := sum(map(bool, perfect)) - constant:
        counted = ", counted in mean alpha" + " as 1 or 0" * tests_mean_alone
        counted *= variant.has_perfect_classes
        who = "sets of judgments" if study.within else "participants"
        parts.append(
            f"perfect responders ({count} of the {who}), which one module alone fitted to within "
            f"the recording step, formed classes of their own{counted}"
        )
    links = {"probit": "the probit scale", "log": "the log scale", "identity": "their own scale"}
    on_link = {"s": f"s / {variant.s_max:g}"} if variant.is_built_in else {}
    scales = [
        f"on {words} for {' and '.join(names)}"
        for link, words in links.items()
        if (names := [on_link.get(x.name, x.name) for x in variant.parameters if x.link == link])
    ]
    formulas = "; ".join(f"{x.name} ~ {spec.design(x).text}" for x in variant.parameters)
    priors = "; ".join(
        f"{name} ~ {prior}"
        for name, prior in spec.priors.items()
        if count or not name.startswith("perfect_")
    )
    sentences = [
        f"We fitted {spec.process.words} as a hierarchical Bayesian model to "
        f"{len(study.trial_judgment):,} judgments of {len(study.ids)} participants, "
        f"with the cue{'s' * (len(study.cues) > 1)} {joined_by_and(study.cues)}.",
        "Participants' parameters were normally distributed around their group's means: "
        f"{', '.join(scales)}.",
        f"The means followed these formulas: {formulas}.",
        f"In this model, {'; '.join(parts)}.",
        exemplars_in_words(study, variant.attention) if remembers else "",
        f"{_priors_units(spec)}, the priors were: {priors}.",
        "An intercept is a parameter's grand mean on its scale, a difference is an effect on it, "
        "and an sd is its SD between participants.",
    ]
    if count and variant.has_perfect_classes:
        sentences.append(
            "Those named perfect are of a probit regression for the part of mean alpha, or of 1 "
            "minus it, that perfect responders supply."
        )
    if spec.process.has("weights"):
        sentences.append(
            "The weights' intercept and difference apply to each cue's slope in the mean "
            "judgments, less the pooled slope."
            + " Their SD applies to the weights times mean alpha."
            * (spec.process.name == "rulexj")
        )
    sentences += [
        f"As the posterior came near {_LIMITS[name]}, to see how far that moves mean alpha."
        for name in lifted
    ]
    return " ".join(filter(None, sentences))
