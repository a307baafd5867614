"""The trial-level groups of a fit's ArviZ object, and the check on the learning curve."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import xarray as xr

from bayes_judgment.bounds.categorization import CategorizationModel
from bayes_judgment.bounds.plots import condition_panels
from bayes_judgment.bounds.responses import MISSING
from bayes_judgment.inference.bayes.posterior import summarise
from bayes_judgment.report.style import colour

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_POINTS_ON_CURVE = 24


def observed_data(model: CategorizationModel) -> xr.Dataset:
    """`response` is 1 for A and 0 for B, on each answered trial, person by person."""
    places = [np.flatnonzero(session.answered) for session in model.sessions]
    responses = [session.responses[session.answered] for session in model.sessions]
    coords = {
        "observation": np.arange(sum(map(len, places))),
        "observed_participant": ("observation", np.repeat(model.trials.ids, [*map(len, places)])),
        "observed_trial": ("observation", np.concatenate(places) + 1),
    }
    return xr.Dataset({"response": ("observation", np.concatenate(responses))}, coords)


def response_group(people: Sequence[np.ndarray], draws: np.ndarray) -> xr.Dataset:
    """From each person's simulated responses, (chain x draw, answered trial), for these draws."""
    joined = np.hstack(people)
    values = joined.reshape(-1, len(draws), joined.shape[1])
    coords = {"chain": range(len(values)), "draw": draws, "observation": range(joined.shape[1])}
    return xr.Dataset({"response": (list(coords), values)}, coords)


def log_likelihood_group(model: CategorizationModel, values: np.ndarray) -> xr.Dataset:
    """The unit is a participant's whole session, as trials are not exchangeable."""
    coords = {"chain": range(len(values)), "draw": range(values.shape[1])}
    return xr.Dataset(
        {"session": ([*coords, "participant"], values, {"unit": "a participant's whole session"})},
        coords | {"participant": model.trials.ids},
    )


def learning_curve(model: CategorizationModel, simulated: np.ndarray) -> "Figure":
    """Accuracy over trials (without categories, the share of A) against (draw, observation)."""
    sessions, design = model.sessions, model.design
    trial = np.concatenate([np.flatnonzero(session.answered) for session in sessions])
    cell = np.repeat(design.unit_cell, [session.answered.sum() for session in sessions])
    observed = np.concatenate([session.responses[session.answered] for session in sessions])
    keys = [s.categories[s.answered] for s in sessions if s.categories is not None]
    target = np.concatenate(keys) if keys else np.ones(len(trial), np.int8)
    hits = np.vstack([observed, simulated]) == target
    window = trial // -(-(trial.max() + 1) // _POINTS_ON_CURVE)

    ylabel = "Accuracy" if keys else "Share of A responses"
    figure, panels = condition_panels(design, np.unique(cell), ylabel)
    for index, each in panels.items():
        scored = (cell == index) & (target != MISSING)
        parts = [np.flatnonzero(scored & (window == w)) for w in np.unique(window[scored])]
        middle = [trial[part].mean() + 1 for part in parts]
        shares = np.array([hits[:, part].mean(axis=1) for part in parts]).reshape(-1, len(hits)).T
        band = summarise(shares[1:])
        each.fill_between(
            middle, band["low"], band["high"], color=colour(4), alpha=0.6, label="Model, 95%"
        )
        each.plot(middle, shares[0], "o-", color="black", markersize=3, linewidth=0.8, label="Data")
        each.set(xlabel="Trial", xlim=(0, trial.max() + 1))
    handles = figure.axes[0].get_legend_handles_labels()[0]
    figure.legend(handles=handles, loc="outside upper center", ncols=2, frameon=False)
    return figure
