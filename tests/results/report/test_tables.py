"""The report's tables are readable, and never put our meaning on a name of the user's."""

import numpy as np
import pandas as pd
import pytest

from bayes_judgment.results.report.headings import Headings
from bayes_judgment.results.report.sections import Listing
from bayes_judgment.results.report.tables import readable

HEADINGS = Headings(kept=["my_group", "d", "glc", "guess", "biased_guess"], within=["leg_size"])


def laid_out(headings=HEADINGS, **columns):
    shown = readable(Listing("table", pd.DataFrame(columns)), headings)
    return [(column.heading, *column.cells) for column in shown.columns]


@pytest.mark.parametrize(
    ("name", "heading"),
    [
        ("p_positive", "Probability above 0"),
        ("share_biased_guess", "Share of trials in biased_guess"),
        ("kept_from_glc_if_kept", "Trial from which glc is kept, if it is"),
        ("w_leg_size", "Weight of leg_size"),
        ("sigma_leg_size", "Noise (σ): leg_size"),
        ("my_group", "my_group"),
        ("d", "d"),
        ("fitted_my_group", "my_group (fitted)"),
        ("never_seen_rmse", "Never seen RMSE"),
        ("never_seen_leg_size", "Never seen: leg_size"),
        ("bias_se", "Bias (SE)"),
    ],
)
def test_headings(name, heading):
    assert HEADINGS(name) == heading


def test_an_effect_reads_as_it_would_in_a_paper():
    assert laid_out(
        parameter=["ends_in_glc", "glc"],
        my_group=["ends_in_glc", "p_value"],
        low=[-0.5, np.nan],
        high=[0.25, np.nan],
        p_positive=[0.0, 0.5],
        bf10=[1000.0, 0.25],
        bf10_is_bound=[True, False],
        df_num=[1.0, np.nan],
        t=np.nan,
    ) == [
        ("Measure", "Chance of ending in glc", "glc"),
        ("my_group", "ends_in_glc", "p_value"),
        ("95% interval", "-0.500 to 0.250", "-"),
        ("Probability above 0", "< 0.001", "0.500"),
        ("Bayes factor (BF10)", "> 1000", "0.250"),
        ("df, effect", "1", "-"),
    ]


def test_each_interval_stands_beside_its_own_estimate():
    assert laid_out(s=[1], sigma=[5], s_low=[0], s_high=[2], sigma_low=[4], sigma_high=[6]) == [
        *[("Similarity (s)", "1"), ("95% interval", "0 to 2")],
        *[("Noise (σ)", "5"), ("95% interval", "4 to 6")],
    ]


def test_the_users_low_and_high_are_no_interval():
    dimensions = Headings(within=["low", "high"])
    shown = laid_out(dimensions, sigma=[1], sigma_low=[2], sigma_high=[3])
    assert shown == [("Noise (σ)", "1"), ("Noise (σ): low", "2"), ("Noise (σ): high", "3")]
    factors = Headings(kept=["low", "high", "parameter"])
    shown = laid_out(factors, low=[1], high=[2], parameter=["alpha"], fitted_parameter=["alpha"])
    assert shown == [
        ("low", "1"),
        ("high", "2"),
        ("parameter", "alpha"),
        ("parameter (fitted)", "α"),
    ]


def test_a_caption_names_columns_by_their_headings():
    table = pd.DataFrame({"log_evidence": [1.5], "my_group": "a"})
    shown = readable(Listing("models", table, "log_evidence is by my_group."), HEADINGS)
    assert shown.caption == "“Log evidence” is by my_group."
