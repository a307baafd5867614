"""The search run on every person, and a fit to each stretch between their switches."""

from dataclasses import asdict
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayes_judgment.categorization.classical.comparison import bic, first_lowest
from bayes_judgment.categorization.sessions import Session
from bayes_judgment.categorization.strategies import BestFit, Strategy
from bayes_judgment.categorization.study import CategorizationStudy
from bayes_judgment.runtime.threads import in_threads
from bayes_judgment.switching.classical.search import SearchSettings, find_switches


class _Stretch(NamedTuple):
    start: int  # among the person's answered trials
    stop: int
    strategy: int
    entered_as: int  # the second strategy of the switch that began it; -1 for the first stretch
    nll: float
    parameters: np.ndarray


def fit_sessions(
    study: CategorizationStudy, settings: SearchSettings, cores: int | None, progressbar: bool
) -> dict[str, Any]:
    """The fields of an `IDBMFit`. See `IDBM.fit_mle`."""
    strategies = study.strategies
    people = in_threads(
        lambda session: _fit_session(session, strategies, settings),
        study.sessions,
        "Searching for switches",
        cores,
        progressbar,
    )
    table = pd.DataFrame(
        {"person": person, **stretch._asdict()}
        for person, (stretches, _) in enumerate(people)
        for stretch in stretches
    )
    parameters = np.full((len(table), max(len(each.parameters) for each in strategies)), np.nan)
    for row, values in zip(parameters, table.pop("parameters"), strict=True):
        row[: len(values)] = values
    whole_nll = np.array([[fit.nll for fit in whole] for _, whole in people])
    return {
        "options": asdict(settings),
        "stretches": table,
        "parameters": parameters,
        "whole_nll": whole_nll,
    }


def _fit_session(
    session: Session, strategies: list[Strategy], settings: SearchSettings
) -> tuple[list[_Stretch], list[BestFit]]:
    """A person's stretches, and each strategy's fit to their whole session."""
    trials = np.flatnonzero(session.answered)
    views = [strategy.view(session.stimuli[trials], session.scale()) for strategy in strategies]
    choices = session.choices(trials)

    def fit(place: int, start: int, stop: int) -> BestFit:
        return strategies[place].fit(views[place][start:stop], choices[start:stop])

    switches = find_switches(strategies, views, choices, settings)
    edges = [0, *(switch.trial for switch in switches), len(trials)]
    whole = [fit(place, 0, len(trials)) for place in range(len(strategies))]
    # A switch names its second strategy from a few trials. What the search says later, having
    # seen the whole stretch, counts: the next switch's first strategy, or the best basic model.
    ending = [fit(i, *edges[-2:]) for i in range(len(strategies))] if switches else whole
    k = np.array([strategy.k for strategy in strategies])
    last = first_lowest(bic(np.array([each.nll for each in ending]), k, edges[-1] - edges[-2]))
    used = [*(switch.first for switch in switches), int(last)]
    fits = [*(fit(used[i], edges[i], edges[i + 1]) for i in range(len(switches))), ending[last]]
    entered = [-1, *(switch.second for switch in switches)]
    stretches = [
        _Stretch(*span, place, named, found.nll, found.parameters)
        for span, place, named, found in zip(pairwise(edges), used, entered, fits, strict=True)
    ]
    return stretches, whole
