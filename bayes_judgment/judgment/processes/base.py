"""What a judgment process is, and what it is given."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np

from bayes_judgment.judgment.parameters import Parameter, ParameterValues

type Features = dict[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class Stimuli:
    """Probes, each with the exemplars that its judge has learned, in the user's units.

    The leading axes of all arrays broadcast. Where some people learned fewer exemplars than others,
    the first is repeated to fill the axis, with a `count` of 0.
    """

    probes: np.ndarray  # (..., cue)
    exemplars: np.ndarray  # (..., exemplar, cue)
    criterion: np.ndarray  # (..., exemplar)
    count: np.ndarray  # (..., exemplar): 1 for an exemplar that was learned
    cue_unit: np.ndarray  # (cue): the difference that counts as one step of distance
    is_euclidean: bool = False  # or else city-block

    @classmethod
    def of(
        cls,
        probes: np.ndarray,
        exemplars: np.ndarray,
        criterion: np.ndarray,
        cue_unit: np.ndarray,
        is_euclidean: bool = False,
    ) -> "Stimuli":
        """Probes that all have the same exemplars."""
        return cls(probes, exemplars, criterion, np.ones(len(criterion)), cue_unit, is_euclidean)

    @property
    def trained_value(self) -> np.ndarray:
        """Each probe's criterion value if it is one of the exemplars, and NaN if it is new."""
        same = (self.probes[..., None, :] == self.exemplars).all(axis=-1)
        criterion = np.broadcast_to(self.criterion, same.shape)
        value = np.take_along_axis(criterion, same.argmax(axis=-1, keepdims=True), axis=-1)
        return np.where(same.any(axis=-1), value[..., 0], np.nan)


class Process(ABC):
    """A model of how a person comes to a judgment. Pass one to `RulExJ` as `process=`.

    A subclass sets `name` and `parameters`, and writes `expected`. The noise is added for it.
    """

    name: str
    """As result tables and saved fits call it."""
    parameters: Sequence[Parameter]
    """What each person has a value of."""

    @abstractmethod
    def expected(self, probe: Any, person: Any) -> Any:
        """The expected judgment, from `probe.cues` and each `person.<parameter>`.

        Write it as for one judgment, with the cues on the last axis. It gets NumPy arrays and
        PyTensor tensors, so use arithmetic, `np.exp`, `np.log`, `abs`, and methods such as
        `.sum(axis=-1)` and `.prod(axis=-1)`. To combine a single value with each cue, give it the
        cues' axis: `probe.cues ** person.k[..., None]`.
        """

    def features(self, stimuli: Stimuli) -> Features:
        """What `expected` knows about a probe, computed once in NumPy. By default its `cues`.

        The stimuli's leading axes vary, so count axes from the end.
        """
        return {"cues": stimuli.probes}

    def features_to_sample_with(self, stimuli: Stimuli) -> Features:
        """Features that give the same expectations, where others are faster."""
        return self.features(stimuli)

    def alternatives(self, probe: Any, person: Any) -> list[tuple[Any, Any]]:
        """If whole trials go one way or another: each way's probability and expected judgment."""
        return [(1.0, self.expected(probe, person))]

    @property
    def words(self) -> str:
        """Completes "We fitted ..." in the methods paragraph."""
        return f"the {self.name} model"

    def has(self, parameter: str) -> bool:
        """Whether it has a parameter of this name."""
        return any(each.name == parameter for each in self.parameters)

    def predict(self, stimuli: Stimuli, values: ParameterValues) -> np.ndarray:
        """`expected` in NumPy, shaped as the values' leading axes and then the probes."""
        return self.expected(SimpleNamespace(**self.features(stimuli)), values.for_probes())
