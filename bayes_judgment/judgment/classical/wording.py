"""The least-squares fit in words: the answer, notes, captions and methods."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import pandas as pd

from bayes_judgment.data import listing
from bayes_judgment.inference.classical import p_in_words
from bayes_judgment.inference.formula import Design
from bayes_judgment.judgment.classical.bounds import Bounds
from bayes_judgment.judgment.classical.own_process import REFINED, SCREENED
from bayes_judgment.judgment.data.study import Study
from bayes_judgment.judgment.description import Description
from bayes_judgment.judgment.wording import exemplars_in_words

_MOST_CELLS = 6
CAPTIONS = {
    "effects": "Differences in alpha with 95% confidence intervals, t tests and Cohen's d. "
    "The p values are not corrected for the number of contrasts.",
    "conditions": "Mean alpha with its 95% confidence interval. 1 is a pure rule; 0 is exemplars.",
    "terms": "Type III ANOVA. p_value_gg has the Greenhouse-Geisser correction, which matters "
    "for within-person factors with three or more levels.",
    "model_summary": "Means of the RSS and the Akaike weight, and the share of people whom each "
    "model fits best. People with a perfect fit have no weights.",
    "stability": "The correlation of people's alpha between within-person cells.",
    "participants": "RulEx-J's estimates. Where a parameter is not identified, other values fit "
    "just as well.",
    "models": "AIC is n·ln(RSS / n) + 2k, and is undefined for a perfect fit.",
    "classification": "The rule or the exemplar model, whichever has the lower AIC.",
    "learning_screen": "The correlation of judgments with the criterion. Nobody was left out.",
}
OWN_CAPTIONS = {
    "effects": CAPTIONS["effects"].replace(" in alpha", ""),
    "conditions": "Each parameter's mean with its 95% confidence interval.",
    "participants": CAPTIONS["participants"].replace("RulEx-J's", "The process's"),
}


def answer(
    designs: Mapping[str, Design],
    tables: Mapping[str, pd.DataFrame],
    confounds: Mapping[str, list[str]] | None,
) -> list[str]:
    """The mean of each parameter in `designs`, and whether it differs between conditions.

    `confounds` says what else differs by each term of α's formula. A user's process has None.
    """
    sentences, is_built_in = [], confounds is not None
    for name, design in designs.items():
        own = {
            key: rows[rows["parameter"] == name].reset_index(drop=True)
            for key, rows in tables.items()
            if key in ("conditions", "effects", "terms")
        }
        meaning = "Mean alpha, the rule's share of a judgment," if is_built_in else f"Mean {name}"
        sentences += _about(name, meaning, design, own, confounds)
    return sentences


def _about(
    name: str,
    meaning: str,
    design: Design,
    tables: Mapping[str, pd.DataFrame],
    confounds: Mapping[str, list[str]] | None,
) -> list[str]:
    conditions = tables["conditions"].dropna(subset="mean")
    if conditions.empty:
        return [f"These data give no usable mean of {name}: see the notes."]
    if not design.factors:
        mean, low, high = conditions[["mean", "low", "high"]].iloc[0]
        interval = f" (95% CI {low:.2f} to {high:.2f})" if np.isfinite(low) else ""
        sentences = [f"{meaning} is {mean:.2f}{interval}."]
    elif len(conditions) <= _MOST_CELLS:
        cells = [
            f"{row['mean']:.2f} for {design.cell_in_words(cell)}"
            for cell, row in conditions.iterrows()
        ]
        sentences = [f"{meaning} is {'; '.join(cells)}."]
    else:
        lowest, highest = conditions["mean"].min(), conditions["mean"].max()
        sentences = [f"{meaning} runs from {lowest:.2f} to {highest:.2f} across the conditions."]
    for _, term in tables.get("terms", pd.DataFrame()).iterrows():
        effects = tables["effects"]
        others = None if confounds is None else confounds[term["term"]]
        sentences.append(_term_sentence(term, effects[effects["term"] == term["term"]], others))
    return sentences


def _term_sentence(term: pd.Series, effects: pd.DataFrame, confounds: list[str] | None) -> str:
    if len(effects) == 1:
        effect = effects.iloc[0]
        p_value = effect["p_value"]
        test = (
            f"the contrast {effect['contrast']} is {effect['mean']:.2f} "
            f"(95% CI {effect['low']:.2f} to {effect['high']:.2f}), "
            f"t({effect['df']:.4g}) = {effect['t']:.2f}, {p_in_words(p_value)}"
        )
    else:
        p_value = term["p_value_gg"]
        test = f"F({term['df_num']:g}, {term['df_den']:g}) = {term['F']:.2f}, {p_in_words(p_value)}"
        test += "" if np.isclose(p_value, term["p_value"], atol=0) else " (Greenhouse-Geisser)"
    if np.isnan(p_value):
        return f"The effect of {term['term']} cannot be tested: too few people, or no variation."
    if confounds:
        return (
            f"The test of {term['term']} says nothing certain about alpha, because the conditions "
            f"differ in their estimated {' and '.join(confounds)}, which biases least-squares "
            f"alpha. Use fit(), which allows for that. For the estimates, {test}."
        )
    if confounds is not None and p_value < 0.05:  # a difference in s often goes undetected
        return (
            f"The estimates of alpha differ significantly by {term['term']} at the 5% level: "
            f"{test}. A difference in noise or s alone can do that, so confirm it with fit()."
        )
    verdict = "is significant" if p_value < 0.05 else "is not significant"
    return f"The effect of {term['term']} on {term['parameter']} {verdict} at the 5% level: {test}."


def notes(described: Description, tables: Mapping[str, pd.DataFrame]) -> list[str]:
    """Estimates that mean nothing or rest on a bound, and perfect fits."""
    people, found = tables["participants"], []
    of_all = f"of {len(people)} {'fits' if described.study.within else 'participants'}"
    if described.variant.is_built_in:
        found += _unidentified(described, people, of_all)
    if count := tables["models"]["weight"].isna().sum() // tables["models"]["model"].nunique():
        found.append(f"A model fits {count} {of_all} perfectly, so they have no Akaike weights.")
    if described.arguments["priors"]:
        found.append("The model's priors belong to the Bayesian fit. Least squares has none.")
    return found


def _unidentified(described: Description, people: pd.DataFrame, of_all: str) -> list[str]:
    known, found = people["alpha_identified"], []
    if not known.all():
        found.append(
            f"Alpha is not identified for {(~known).sum()} {of_all}: other values fit just as "
            f"well ({listing(people['participant'][~known].unique())})."
        )
    idle = {"The weights have": ~people["weights_identified"]}
    if described.variant.attention != "tied":
        idle["The similarity s has"] = ~people["s_identified"]
    for subject, rows in idle.items():
        if count := (rows & known).sum():
            found.append(f"{subject} no effect on the fit for {count} {of_all}.")
    if count := people["weights_at_bound"].sum():
        found.append(f"A weight is at its bound for {count} {of_all}; their alpha depends on it.")
    return found


def _within(name: str, ends: tuple[float, float] | np.ndarray) -> str:
    return f"{name} in [{ends[0]:.6g}, {ends[1]:.6g}]"


def bounds_in_words(study: Study, bounds: Bounds, attention: str) -> str:
    """Each parameter's range."""
    limits = [_within("alpha", bounds.alpha)]
    limits += [_within("s", bounds.s)] if attention != "tied" else []
    level = "the rule's value at the cues' midpoints" if bounds.origin.any() else "the intercept"
    limits.append(_within(level, bounds.level))
    limits += [
        _within(f"the weight of {c}", w) for c, w in zip(study.cues, bounds.w.T, strict=True)
    ]
    limits += [_within("the noise SD", bounds.sigma)] if bounds.sigma != (0, np.inf) else []
    return ", ".join(limits)


def methods(described: Description, bounds: Bounds, sequential: bool) -> str:
    """What was fitted, within which bounds, and how it was tested."""
    study, attention = described.study, described.variant.attention
    search = {
        "equal": "Attention was equal across cues. We searched s on a grid, refined every local "
        "minimum, and solved alpha and the weights exactly at each value.",
        "free": "Each cue had its own attention, searched from a fixed set of starting points.",
        "tied": "The rule's absolute weights were also the attention weights, as in Seitz et al. "
        "(2025), and were searched from a fixed set of starting points.",
    }[attention]
    order = " Alpha was fitted last, after each module on its own." if sequential else ""
    cells = f" in each cell of {' and '.join(study.within)}" if study.within else ""
    main, own = described.variant.main_parameters, ""
    if not described.variant.is_built_in:
        ranges = [_within(x.name, bounds.given.get(x.name, x.range)) for x in main]
        own = (
            f" We fitted {described.variant.process.words} likewise, with {', '.join(ranges)}, by "
            f"refining the best {REFINED} of {SCREENED:,} starting points."
        )
    designs = {x.name: study.designs[x.formula_among(study.designs)] for x in main}
    tested = [f"{name} with a type III ANOVA ({x.text})" for name, x in designs.items() if x.terms]
    tests = (
        f" We tested {', '.join(tested)}, and contrasts with t tests that do not assume equal "
        "variances."
    ) * bool(tested)
    return (
        "We fitted the rule, exemplar and RulEx-J models (Bröder, Gräf & Kieslich, 2017) by least "
        f"squares to each of {len(study.ids)} participants{cells}, with "
        f"{bounds_in_words(study, bounds, attention)}. "
        f"{exemplars_in_words(study, attention)} {search}{order}{own} "
        f"Models were compared by AIC, n·ln(RSS / n) + 2k.{tests}"
    )
