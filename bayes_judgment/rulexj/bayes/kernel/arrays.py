"""The arrays that the compiled density reads."""

import math
from typing import Any, NamedTuple

import numpy as np

from bayes_judgment.inference.compiling import njit
from bayes_judgment.rulexj.variant import CHOICES

# No fast maths: it rounds differently when code comes from the cache, which would change the draws.
_SETTINGS: dict[str, Any] = {"cache": True, "nogil": True, "error_model": "numpy"}
compiled = njit(**_SETTINGS)
internal = njit(**_SETTINGS, no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True)

# A layer is one quantity with a formula. The weights follow, and then the attention contrasts.
ALPHA, S, SIGMA, RECALL, PERFECT_RULE, PERFECT_MEMORY, WEIGHTS = range(7)
# Columns of `Hierarchy.places`.
INTERCEPT, EFFECTS, N_EFFECTS, PERSON_SD, PERSON_RAW, UNIT_SD, UNIT_RAW = range(7)
ABSENT = -1
# A perfect responder's value lies near a bound, or the data say nothing about it.
NEAR_ZERO, NEAR_ONE, UNKNOWN = -1, 1, 2
BLEND, RULE, EXEMPLAR, MIXTURE = map(
    CHOICES["process"].index, ("blend", "rule", "exemplar", "mixture")
)
EQUAL, FREE, TIED = map(CHOICES["attention"].index, ("equal", "free", "tied"))
STUDENT_NU = 4.0  # the distribution function in `trials.py` is particular to this value
PERFECT_WEIGHTS = 1.0  # the prior SD of a perfect responder's weights, around the pooled ones
PERFECT_NOISE = 2.0  # the half-normal scale of a perfect responder's σ, in noise floors


class Centring(NamedTuple):
    """A normal sketch of each value's likelihood: its precision, and that times its mean.

    It chooses the coordinates that the sampler moves in and has no effect on the posterior. Zero
    gives the non-centred form, and a high precision the centred one.
    """

    precision: np.ndarray
    pull: np.ndarray


class Hierarchy(NamedTuple):
    places: np.ndarray  # (layer, column): positions in theta
    design: np.ndarray  # (layer, effect, unit)
    person: np.ndarray  # (unit)
    person_share: np.ndarray  # (unit): 1 / the person's number of units
    perfect: np.ndarray  # (layer, unit): 0 for who is not; in a class's layer, see `Perfect`
    people: Centring  # (layer, person)
    units: Centring  # (layer, unit)


class Memory(NamedTuple):
    """Each probe's exemplars. With equal attention, those at one distance form a single entry.

    Where the entries of all probes lie at the same distances, `distance` has one probe for all.
    """

    distance: np.ndarray  # (probe, entry, cue, unit); with equal attention one "cue", nearest first
    members: np.ndarray  # (probe, entry, unit)
    criterion: np.ndarray  # (probe, entry, unit): the entry's mean
    attention_basis: np.ndarray  # (cue, contrast)
    s_max: float


class Probes(NamedTuple):
    """Judgments as one weighted mean per probe. Units with fewer probes are padded with weight 0.

    Under normal noise these are sufficient. Otherwise they only whiten the weights.
    """

    cues: np.ndarray  # (probe, weight, unit), the intercept's 1 first
    weight: np.ndarray  # (probe, unit)
    mean: np.ndarray  # (probe, unit)
    anchor: np.ndarray  # (probe, unit): typical exemplar judgments, for whitening tied weights
    gram: np.ndarray  # (weight, weight, unit)
    scatter: np.ndarray  # (unit): the sum of squares around the means
    n_trials: np.ndarray  # (unit)


class Trials(NamedTuple):
    """The distinct judgments of each probe."""

    probe: np.ndarray
    unit: np.ndarray
    judgment: np.ndarray  # at an end of the scale: where the values that round to that end begin
    repeats: np.ndarray
    side: np.ndarray  # -1 at the scale's lower end, 1 at its upper end, otherwise 0
    recalled: np.ndarray  # the log-likelihood under direct recall; NaN for a new probe
    is_student: bool


class Data(NamedTuple):
    hierarchy: Hierarchy
    memory: Memory
    probes: Probes
    trials: Trials
    process: int
    attention: int
    floor: float  # the noise SD that rounding alone gives
    pooled_weights: np.ndarray  # (weight)
    regression: np.ndarray  # (probe, weight, unit): turns judgments into slopes; may be empty
    cell: np.ndarray  # (unit): the cell of the weights' formula
    cell_share: np.ndarray  # (unit): its share in its cell's means, which omit perfect responders
    overall_share: np.ndarray  # (unit): likewise over all cells
    n_cells: int


@internal
def normal_cdf(z: float) -> float:
    return 0.5 * math.erfc(-z / math.sqrt(2.0))


@internal
def normal_pdf(z: float) -> float:
    return math.exp(-0.5 * z * z) / math.sqrt(2.0 * math.pi)


@internal
def sum_of_logs(values: np.ndarray) -> float:
    """Takes one logarithm per eight values, since logarithms are much of the kernel's cost."""
    total, product = 0.0, 1.0
    for i in range(len(values)):
        product *= values[i]
        if i % 8 == 7:
            total, product = total + math.log(product), 1.0
    return total + math.log(product)
