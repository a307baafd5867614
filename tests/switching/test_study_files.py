from pathlib import Path

import pytest

from bayes_judgment.studies.study_file import read_study

MODELS = Path(__file__).parents[2] / "models"


def test_the_papers_design_shows_its_true_switch():
    people = read_study(MODELS / "helie2017.toml").fit("mle").participants()
    assert people.kept_from_glc.median() == pytest.approx(351, abs=8)


@pytest.mark.parametrize(("name", "rows"), [("edmunds2019", 55), ("edmunds2019-dbm", 40 * 2)])
def test_the_real_studies_run(real_data, name, rows):
    fit = read_study(MODELS / f"{name}.toml").fit("mle")
    assert len(fit.participants()) == rows
    assert fit.effects().contrast.nunique() == 1
