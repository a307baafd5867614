"""One person saved twice, under two ids."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from bayes_judgment.data.errors import listing


def copy_notes(
    ids: Sequence[str], records: Sequence[np.ndarray], is_beyond_chance: Callable[[int], bool]
) -> list[str]:
    """A note on people with equal records, each of which has a row per trial.

    Two people who follow one rule without a slip agree too. `is_beyond_chance` takes a person's
    place, and says whether nobody else could have given their responses.
    """
    groups = defaultdict(list)
    for person, record in enumerate(records):
        groups[record.tobytes()].append(person)
    copies = [
        f"{listing(ids[person] for person in people)} ({len(records[people[0]]):,} trials)"
        for people in groups.values()
        if len(people) > 1 and is_beyond_chance(people[0])
    ]
    if not copies:
        return []
    return [
        "These participants have the same stimuli and responses on every trial, which cannot be "
        f"chance: {'; '.join(copies)}. Each id is fitted as a person of its own. If one person was "
        "saved twice, leave the copy out with `drop`."
    ]
