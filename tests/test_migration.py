"""A fit that release 0.1.0 saved opens with the data that it was fitted to, even if misread."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bayes_judgment as bj
from bayes_judgment.categorization import strategies

FOLDER = Path(__file__).parent / "saved_fits" / "misread"


@pytest.fixture(params=["as saved", "saved again"])
def load(request, tmp_path):
    def load(name):
        fit = bj.load(FOLDER / f"format1-{name}.nc")
        if request.param == "saved again":
            fit = bj.load(fit.save(tmp_path / "copy.nc"))
        expected = pd.read_csv(FOLDER / f"format1-{name}.csv").select_dtypes(float)
        np.testing.assert_allclose(fit.participants()[list(expected)], expected, 1e-6, 1e-9)
        return fit

    return load


def test_sessions_keep_their_places_order_and_groups(load):
    model = load("sessions").model
    assert list(np.flatnonzero(model.sessions[0].answered)) == list(range(1, 120, 2))
    assert list(model.trials.table.labels("phase")[:60]) == ["test"] * 20 + ["train"] * 40
    assert model.design.cell_labels == ["NA", "a", "b"]


def test_judgments_keep_their_codes_decimals_and_exemplars(load):
    model = load("judgments").model
    assert sorted(model.study.trial_judgment)[:3] == [-1, -1, 1.402]
    assert len(model.exemplars()) == 5


def test_the_import_that_the_first_manual_named_still_works():
    from bayes_judgment.bounds.strategies import BestFit

    assert BestFit is strategies.BestFit
