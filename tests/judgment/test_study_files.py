from pathlib import Path

import pytest

from bayes_judgment.studies.study_file import read_study

MODELS = Path(__file__).parents[2] / "models"


@pytest.mark.parametrize(("name", "people"), [("1a", 124), ("1b", 60), ("2", 60)])
def test_the_paper_s_designs_run(name, people):
    fit = read_study(MODELS / f"broder2017-{name}.toml").fit("mle")
    assert fit.participants()["n"].tolist() == [16] * people
    assert len(fit.model.exemplars()) == 8


def test_the_example_shows_its_true_effect():
    effect = read_study(MODELS / "example.toml").fit("mle").effects().iloc[0]
    assert 0 < effect["low"] < 0.35 < effect["high"]


def test_seitz_gives_the_authors_mean_alpha(real_data):
    means = read_study(MODELS / "seitz2025.toml").fit("mle").conditions()["mean"]
    assert means.tolist() == pytest.approx([0.90, 0.60], abs=0.07)
