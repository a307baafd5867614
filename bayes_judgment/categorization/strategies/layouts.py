"""The ways in which criteria can cut the stimulus space into regions for three or more responses.

A first dimension is cut into strips, and some strips may be cut again on a second dimension.
"""

from collections.abc import Iterator, Sequence
from itertools import permutations
from math import factorial, prod
from typing import NamedTuple

#: The level, on the second dimension, of a region in a strip that is not cut again.
UNCUT = -1


class Shape(NamedTuple):
    """`sizes` counts the responses in each strip. Without a `second` dimension, they share it."""

    first: int
    second: int | None
    sizes: tuple[int, ...]

    @property
    def regions(self) -> list[tuple[int, int]]:
        """A place for each response: its strip, and its level within the strip."""
        return [
            (strip, level if self.second is not None and size > 1 else UNCUT)
            for strip, size in enumerate(self.sizes)
            for level in range(size)
        ]

    @property
    def criteria(self) -> tuple[int, int]:
        """How many lie on each dimension. The strips that are cut again share theirs."""
        return len(self.sizes) - 1, 0 if self.second is None else max(self.sizes) - 1

    @property
    def assignments(self) -> int:
        """The different ways to give the responses their regions."""
        alike = prod(map(factorial, self.sizes)) if self.second is None else 1
        return factorial(sum(self.sizes)) // alike


def full_rule(dimension: int, responses: int) -> list[Shape]:
    """A strip for each response."""
    return [Shape(dimension, None, (1,) * responses)]


def partial_rules(dimension: int, responses: int) -> list[Shape]:
    """Fewer strips than responses."""
    return [Shape(dimension, None, sizes) for sizes in _fewer_strips(responses)]


def conjunctions(dimensions: int, responses: int) -> list[Shape]:
    """The shapes on two dimensions that need the fewest criteria, such as four quadrants."""
    shapes = list(_on_two_dimensions(dimensions, responses))
    fewest = min((sum(shape.criteria) for shape in shapes), default=0)
    return [shape for shape in shapes if sum(shape.criteria) == fewest]


def two_step_rules(dimensions: int, responses: int) -> list[Shape]:
    """The other shapes on two dimensions, such as left, right, and the middle cut in two."""
    simplest = set(conjunctions(dimensions, responses))
    return [each for each in _on_two_dimensions(dimensions, responses) if each not in simplest]


def _on_two_dimensions(dimensions: int, responses: int) -> Iterator[Shape]:
    for first, second in permutations(range(dimensions), 2):
        for sizes in _fewer_strips(responses):
            is_repeat = min(sizes) > 1 and first > second  # a grid is the same from either side
            if set(sizes) <= {1, max(sizes)} and not is_repeat:
                yield Shape(first, second, sizes)


def _fewer_strips(responses: int) -> Sequence[tuple[int, ...]]:
    return [sizes for sizes in _splits(responses) if 1 < len(sizes) < responses]


def _splits(total: int) -> list[tuple[int, ...]]:
    if not total:
        return [()]
    return [(first, *rest) for first in range(1, total + 1) for rest in _splits(total - first)]
