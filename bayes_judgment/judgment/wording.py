"""What the methods paragraphs of both kinds of fit say alike."""

from bayes_judgment.judgment.data.study import Study
from bayes_judgment.judgment.distances import level_step
from bayes_judgment.judgment.variant import Variant

ATTENTION = {"equal": "equal", "free": "free per cue", "tied": "tied to the rule's weights"}


def variant_in_words(study: Study, variant: Variant, remembers: bool) -> list[str]:
    """Clauses on a Bayesian model's noise and, if it `remembers`, on its exemplar module."""
    parts = [f"noise was {variant.noise.words}"]
    if study.step:
        parts[0] += f", with the variance of rounding to {study.step:g} added"
    if remembers:
        parts.append(f"attention was {ATTENTION[variant.attention]}")
        parts += [f"s lay below {variant.s_max:g}"] * (variant.attention != "tied")
    if variant.noise.is_truncated:
        parts.append(f"the noise was {variant.scale_in_words}")
    elif variant.scale:
        parts.append("judgments at {:g} and {:g} counted as censored".format(*variant.scale))
    parts += ["trained exemplars could be recalled directly"] * variant.recall
    retrieval = "any probe could get the value of one exemplar, drawn by its similarity"
    parts += [retrieval] * variant.retrieval
    return parts


def exemplars_in_words(study: Study, attention: str) -> str:
    """How many exemplars there were, and how their distance from a probe was measured."""
    sizes = sorted({len(one.criterion) for one in study.exemplar_sets})
    count = f"{sizes[0]}" if len(sizes) == 1 else f"{sizes[0]} to {sizes[-1]}"
    sets = len(study.exemplar_sets)
    learned = f"{count} exemplars" + (f" a person, in {sets} different sets" if sets > 1 else "")
    if attention == "tied":
        return (
            f"The exemplar module held {learned}. Similarity was exp(-d) for the "
            f"{study.metric.words} distance d, with each cue's difference weighted by the rule's "
            "absolute weight."
        )
    stimuli = study.distinct_stimuli
    counted = [level_step(column) is not None for column in stimuli.T]
    steps = ["the step between its levels"] * any(counted)
    if others := counted.count(False):
        root = f" times sqrt({others})" * (not study.metric.is_euclidean)
        steps.append(f"its SD over the stimuli{root}" + " if continuous" * any(counted))
    unit = f"a cue's unit was {', or '.join(steps)}"
    if study.metric.cue_scale == "raw":
        unit = f"the cues kept their own proportions, with {study.cue_unit[0]:.4g} as the unit"
    return (
        f"The exemplar module held {learned}. Similarity was s to the power of the "
        f"{study.metric.words} distance, in which {unit}."
    )
