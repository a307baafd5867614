"""From everyone's histories to the outcomes of each cell's population."""

import numpy as np
import pandas as pd
import xarray as xr

from bayes_judgment.inference.bayes.graphs import Values
from bayes_judgment.results.posterior import contrast_draws
from bayes_judgment.switching.bayes import paths
from bayes_judgment.switching.bayes.draws import draw_count
from bayes_judgment.switching.bayes.group import GroupEvidence
from bayes_judgment.switching.bayes.histories import Retraced
from bayes_judgment.switching.bayes.newcomer import Newcomer
from bayes_judgment.switching.bayes.population import centred_on_people, population_means
from bayes_judgment.switching.stages import closing_trials


def group_outcomes(group: GroupEvidence, values: Values, people: list[Retraced]) -> xr.Dataset:
    """The outcomes in each cell's population, their contrasts, and each person's switches."""
    study, outcomes = group.study, group.structure.outcomes
    design, draws, rng = (
        study.whole_design,
        draw_count(values),
        group.options.generator("population"),
    )
    units = [
        (index, table, person.chosen)
        for index, person in enumerate(people)
        for table in person.by_phase or [person.outcomes]
    ]
    owners, tables, chosen = map(list, zip(*units, strict=True))
    rows = design.matrix
    if len(people) > 1:
        # One person simulated from the model joins each cell, to stand for what a sample can miss.
        own = np.array([table[own].mean(axis=0) for _, table, own in units])
        for cell in range(len(study.design.cells)):
            simulated, new_rows = _newcomer(group, values, cell, rng)
            tables += centred_on_people(simulated, own, design.matrix, new_rows)
            chosen += [np.arange(draws)] * len(simulated)
            owners += [len(people) + cell] * len(simulated)
            rows = np.vstack([rows, new_rows])
    sample = tables, chosen, rows, design.grid, rng, np.array(owners)
    means = population_means(*sample).swapaxes(1, 2)
    low, high = outcomes.limits
    # Rounding error would make a constant outcome look like a variable that has not converged.
    means = means.clip(low[:, None], high[:, None]).round(8)
    switches = np.column_stack([person.outcomes[person.chosen, 0] for person in people])
    variables = {
        "outcome": (("parameter", "cell"), means[..., : len(design.cells)]),
        "switches": (("participant",), switches.astype(np.int32)),
    }
    chains = group.options.chains
    coords = {
        "chain": range(chains),
        "draw": range(draws // chains),
        "parameter": outcomes.names,
        "cell": design.cell_labels,
        "participant": study.participants,
    }
    if design.contrasts:
        compared = (
            population_means(*sample, is_paired=True).swapaxes(1, 2) if study.phases else means
        )
        effects = contrast_draws(design, compared).round(8)
        variables["outcome_effect"] = (("parameter", "contrast"), effects)
        coords["contrast"] = [contrast.label for contrast in design.contrasts]
    by_chain = {
        name: (("chain", "draw", *dims), each.reshape(chains, -1, *each.shape[1:]))
        for name, (dims, each) in variables.items()
    }
    return xr.Dataset(by_chain, coords)


def _newcomer(
    group: GroupEvidence, values: Values, cell: int, rng: np.random.Generator
) -> tuple[list[np.ndarray], np.ndarray]:
    """New people in this cell, with sessions like its people's.

    Returns their (draw, outcome) in each phase, or in the whole session, and those design rows.
    """
    study, design, structure = group.study, group.study.design, group.structure
    members = np.flatnonzero(design.unit_cell == cell).tolist() or range(len(group.people))
    index = max(members, key=lambda member: group.people[member].trials)
    like = group.people[index]
    newcomer = Newcomer.like(like.evidence, like.period)
    typical = pd.DataFrame(design.cells_at({}).iloc[[cell]])
    rates = group.rates.of_newcomer(values, structure.rows_of(typical), rng)
    lengths = [like.trials] if study.phases else [group.people[each].trials for each in members]
    segments, node = newcomer.histories(rates, rng, rng.choice(lengths, draw_count(values)))
    falls = paths.falls(
        paths.noise_curves(newcomer.observer.families, newcomer.rows, segments, node)
    )
    if study.phases is None:
        return [structure.outcomes.of(index, segments, None, falls)], design.cell_matrix[[cell]]
    phases = list(closing_trials(study, index))
    tables = [structure.outcomes.of(index, segments, phase, falls) for phase in phases]
    return tables, study.phases.rows(typical)[0, phases]
