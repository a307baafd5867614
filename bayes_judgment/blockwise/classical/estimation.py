"""Every strategy fitted to every block."""

from numbers import Real
from typing import Any

import numpy as np

from bayes_judgment.blockwise.classical.results import block_scale
from bayes_judgment.categorization.sessions import Block
from bayes_judgment.categorization.strategies import BestFit
from bayes_judgment.categorization.study import CategorizationStudy
from bayes_judgment.data import DataError
from bayes_judgment.data.settings import check_flags
from bayes_judgment.runtime.threads import in_threads


def fit_blocks(
    study: CategorizationStudy,
    z_limit: float | None,
    rescale: bool,
    cores: int | None,
    progressbar: bool,
) -> dict[str, Any]:
    """The fields of a `DBMFit`. See `DBM.fit_mle`."""
    if z_limit is not None and not (isinstance(z_limit, Real) and z_limit >= 1):
        raise DataError(f"`z_limit` takes a number of 1 or more, such as 3 or 7; got {z_limit!r}.")
    check_flags(rescale=rescale)
    limit = np.inf if z_limit is None else float(z_limit)

    def fit_block(unit: tuple[int, Block]) -> list[BestFit]:
        session, block = study.sessions[unit[0]], unit[1]
        stimuli, choices, fits = session.stimuli[block.trials], session.choices(block.trials), []
        for strategy in study.strategies:
            scale = block_scale(session, block, strategy, rescale)
            if strategy.fits_in(scale):
                fits.append(strategy.fit(strategy.view(stimuli, scale), choices, limit))
            else:
                fits.append(BestFit(np.full(len(strategy.parameters), np.nan), np.inf))
        return fits

    fits = in_threads(fit_block, study.units, "Fitting blocks", cores, progressbar)
    return {
        "options": {"z_limit": None if np.isinf(limit) else limit, "rescale": rescale},
        "nll": np.array([[fit.nll for fit in unit] for unit in fits]),
        "parameters": [
            np.array([fit.parameters for fit in own]) for own in zip(*fits, strict=True)
        ],
    }
