"""What each person's responses in each block say about the strategies, whatever the group does."""

from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from bayes_judgment.categorization.bayes.bound_draws import bound_draws, even_draws
from bayes_judgment.categorization.bayes.evidence import Evidence, by_strategy
from bayes_judgment.categorization.bayes.memory import affordable_threads
from bayes_judgment.categorization.bayes.responder import Responder
from bayes_judgment.categorization.study import CategorizationStudy
from bayes_judgment.inference.bayes.options import SamplerOptions
from bayes_judgment.runtime.threads import in_threads


class BlockEvidence(NamedTuple):
    """One person's block."""

    log_evidence: np.ndarray  # (strategy,)
    error: float
    newcomer: Responder  # with bounds from the prior
    replica: Responder  # with bounds from this block's posterior
    bounds: list[np.ndarray]  # each strategy's, as they are reported


@threadpool_limits.wrap(1)
def integrate_blocks(
    study: CategorizationStudy, options: SamplerOptions, density: float = 1.0
) -> list[BlockEvidence]:
    """For each of the study's units. `density` multiplies the number of integration nodes."""
    generators = options.generator("nodes").spawn(len(study.units))

    def integrate(index: int) -> BlockEvidence:
        (person, block), rng = study.units[index], generators[index]
        evidence = Evidence.of_block(study, person, block.trials, rng, density)
        table, log_mass, error = evidence.integrate_whole()
        can_show = [each.fits_in(evidence.observer.scale) for each in study.strategies]
        shares = [np.exp(part - part.max()) for part in np.split(log_mass, table.offsets[1:-1])]
        weighted = list(zip(evidence.nodes, shares, strict=True))
        return BlockEvidence(
            np.where(can_show, by_strategy(log_mass, table.offsets), -np.inf),
            error,
            Responder.from_prior(evidence),
            Responder(evidence.observer, [even_draws(own.rows, share) for own, share in weighted]),
            [bound_draws(own, np.arange(len(share)), share) for own, share in weighted],
        )

    longest = max(len(block.trials) for _, block in study.units)
    threads = affordable_threads(options.cores, longest, density)
    return in_threads(integrate, range(len(study.units)), "Evidence", threads, options.progressbar)
