"""From people's stretches to their sequences and outcomes, before and after the retest alike."""

from typing import Any

import numpy as np
import pandas as pd

from bayes_judgment.categorization.sessions import Session
from bayes_judgment.categorization.strategies import Strategy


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
