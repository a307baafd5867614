"""DBM's blocks and phases, as the stages between which people change strategy."""

import numpy as np

from bayes_judgment.categorization.study import CategorizationStudy
from bayes_judgment.categorization.transitions import Stages, in_time


def block_stages(study: CategorizationStudy, used: np.ndarray) -> Stages | None:
    """From (draw, unit) strategies. A phase stands for the person's last block in it."""
    if len(study.blocks) == 1:
        return None
    person, place = np.transpose(study.unit_places)
    ends = [block.trials[-1] for _, block in study.units]

    def by_stage(names: list[str], stage: np.ndarray) -> dict[str, np.ndarray]:
        table = np.full((len(names), len(used), len(study.sessions)), -1, np.int8)
        for unit in np.argsort(ends):
            table[stage[unit], :, person[unit]] = used[:, unit]
        return dict(zip(names, table, strict=True))

    ticks = study.block_axis[1]
    # A bare number would not read as a block.
    names = [
        block.name if x.isdecimal() else x for block, x in zip(study.blocks, ticks, strict=True)
    ]
    stages = by_stage(names, place) | by_stage(ticks, place)
    if study.phases:
        names, place = study.phases.names, study.block_phases[place]
        stages |= by_stage(names, place)
    return Stages(
        stages, in_time(names, place, ends), {each.name: each.system for each in study.strategies}
    )
