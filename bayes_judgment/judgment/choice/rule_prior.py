"""The prior of each person's weights in a list of processes, learned from the other people.

A blend's slopes lie between the rule's and the exemplars'. A prior that is too wide, or off
centre, therefore makes those who blend pass for users of one module, or the reverse.
"""

import numpy as np
from scipy.special import logsumexp, softmax

from bayes_judgment.judgment.array_math import Floats
from bayes_judgment.judgment.bayes.specification import Specification
from bayes_judgment.judgment.choice.candidates import Candidates
from bayes_judgment.judgment.evidence.person import PersonEvidence

_ROUNDS = 10
_STRETCHES = 2.0 ** np.arange(-2.5, 2, 0.5)


def people_with(spec: Specification, offsets: Floats, stretch: float) -> list[PersonEvidence]:
    """Every unit, under such a prior."""
    settings = spec.study, spec.scaling, spec.priors, spec.variant.s_max
    return [PersonEvidence(*settings, unit, own, stretch) for unit, own in enumerate(offsets)]


def _from_the_others(
    people: list[PersonEvidence], offsets: Floats, shares: dict[str, Floats]
) -> Floats:
    """Each unit's next offset: a Newton step for the others, by their `shares` of each process."""
    size = offsets.shape[1]
    gradient, precision = np.zeros_like(offsets), np.zeros((*offsets.shape, size))
    for name in sorted(shares.keys() & {"rule", "blend"}):
        for unit, person in enumerate(people):
            slope, curvature = person.pull_on_rule(is_blend=name == "blend")
            gradient[unit] += shares[name][unit] * slope
            precision[unit] += shares[name][unit] * curvature
    pull = gradient[..., None] + precision @ offsets[..., None]
    others = np.eye(size) + precision.sum(axis=0) - precision
    return np.linalg.solve(others, pull.sum(axis=0) - pull)[..., 0]


def learned_rule_prior(spec: Specification, candidates: Candidates) -> tuple[Floats, float]:
    """Each unit's `offset` and everyone's `stretch`, as `PersonEvidence` takes them."""
    offsets = np.zeros((len(spec.study.units), 1 + len(spec.study.cues)))
    # For speed, the blend stands in for the mixture, which expects the same judgments, and normal
    # noise and equal attention stand in for any others.
    names = sorted(
        {x.replace("mixture", "blend") for x in candidates.names if x not in candidates.own}
    )
    if not {"rule", "blend"} & set(names):
        return offsets, 1.0
    place, frequency = int(np.searchsorted(_STRETCHES, 1)), np.ones(len(names))
    for _ in range(_ROUNDS):
        nearby = range(max(place - 1, 0), min(place + 2, len(_STRETCHES)))
        people = {at: people_with(spec, offsets, _STRETCHES[at]) for at in nearby}
        joint = {
            at: np.log(frequency) + [[getattr(x, name)() for name in names] for x in everyone]
            for at, everyone in people.items()
        }
        place = nearby[np.argmax([logsumexp(each, axis=1).sum() for each in joint.values()])]
        shares = softmax(joint[place], axis=1)
        frequency = 1 + shares.sum(axis=0)
        offsets = _from_the_others(people[place], offsets, dict(zip(names, shares.T, strict=True)))
    return offsets, float(_STRETCHES[place])
