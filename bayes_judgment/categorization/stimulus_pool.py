"""A real person's stimuli, for the simulator to draw from."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False, repr=False)
class StimulusPool:
    """Stimuli in the 0-100 space, the codes of their categories, and how many categories exist."""

    stimuli: np.ndarray
    codes: np.ndarray
    count: int

    def __len__(self) -> int:
        return self.count

    def draw(self, trials: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Stimuli and their codes, with replacement."""
        rows = rng.integers(len(self.codes), size=trials)
        return self.stimuli[rows], self.codes[rows]
