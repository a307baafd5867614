"""From people's stretches to their sequences and outcomes, before and after the retest alike."""

from typing import Any

import numpy as np
import pandas as pd

from bayes_judgment.categorization.sessions import Session
from bayes_judgment.categorization.strategies import Strategy
from bayes_judgment.categorization.study import CategorizationStudy
from bayes_judgment.switching.outcomes import Histories, Outcomes


def stretch_columns(session: Session, strategy: Strategy, start: int, stop: int) -> dict[str, Any]:
    """`start` and `stop` count answered trials. Missed ones belong to the stretch they follow."""
    starts = np.append(np.flatnonzero(session.answered), len(session.answered))
    return {
        "strategy": strategy.name,
        "system": strategy.system,
        "first_trial": starts[start] + 1 if start else 1,
        "last_trial": starts[stop],
        "n": stop - start,
    }


def sequence_columns(stretches: pd.DataFrame) -> dict[str, Any]:
    """From the `stretch_columns` of one person."""
    used, systems = stretches["strategy"].to_numpy(), stretches["system"].to_numpy()
    kept = np.flatnonzero(used != used[-1]).max(initial=-1) + 1
    return {
        "sequence": " > ".join(used),
        "switches": len(used) - 1,
        "switches_between": int((systems[1:] != systems[:-1]).sum()),
        "final_strategy": used[-1],
        "kept_from": stretches["first_trial"].iloc[kept],
    }


def as_history(stretches: pd.DataFrame, names: list[str]) -> Histories:
    strategy = pd.Index(names).get_indexer(stretches["strategy"])
    first, last = stretches[["first_trial", "last_trial"]].to_numpy().T
    return 0 * strategy, strategy, first - 1, last


def measures_in_parts(
    study: CategorizationStudy, histories: list[Histories], searched: np.ndarray
) -> pd.DataFrame:
    """The outcomes of each person's phases or, without phases, those of rules named by role."""
    outcomes, phases = Outcomes(study), study.phases
    person = phases.person if phases else np.arange(len(histories))
    units = zip(person.tolist(), phases.phase if phases else [None] * len(person), strict=True)
    rows = [outcomes.of(who, histories[who], phase)[0] for who, phase in units]
    table = pd.DataFrame(rows, columns=outcomes.names, dtype=float)
    table = table.filter(regex="^(switches$|share_|ends_in_|kept_from_)")
    table.loc[~searched[person], table.filter(regex="^(switches|kept_from_)").columns] = np.nan
    if phases:
        return table.dropna(axis="columns", how="all")
    return table.filter(regex="_(ir)?relevant$" if outcomes.relevance_changes else "^$")


def mean_lapse(stretches: pd.DataFrame) -> float:
    """Over the responses that one person gave with a bound."""
    bounds = stretches.dropna(subset="lapse")
    return float(np.average(bounds["lapse"], weights=bounds["n"])) if len(bounds) else np.nan


def measures_of(
    people: pd.DataFrame, names: list[str], searched: np.ndarray, never: int
) -> pd.DataFrame:
    """Each person's outcomes. No switch in a session too short to show one is not a zero."""
    measures = {"switches": people["switches"].where(searched)}
    for name in names:
        ends = people["final_strategy"] == name
        measures[f"ends_in_{name}"] = ends.astype(float)
        if (ends & searched).any():
            kept = people["kept_from"].where(ends, never).where(searched)
            measures |= {f"kept_from_{name}": kept, f"kept_from_{name}_if_kept": kept[ends]}
    if "lapse" in people:
        measures["lapse"] = people["lapse"]
    return pd.DataFrame(measures).dropna(axis="columns", how="all")
