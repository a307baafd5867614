"""A fit's cautions come before its answer, wherever that is shown."""

from tests.toy import DATA, Means, MeansFit


class DoubtfulFit(MeansFit):
    def cautions(self):
        return ["Means <mislead> here."]

    def answer(self):
        return [*super().answer(), "That is all."]


def test_a_caution_is_said_first_and_once(tmp_path):
    usual = Means(DATA).fit()
    fit = DoubtfulFit(usual.model, usual.options)
    assert fit.answer() == ["Means <mislead> here.", *usual.answer(), "That is all."]
    assert repr(fit).split("\n\n")[1] == "WARNING: Means <mislead> here."
    for page in (fit.report(tmp_path / "r.html").read_text(encoding="utf-8"), fit._repr_html_()):
        assert page.count("&lt;mislead&gt;") == 1
        assert page.index("Warning: Means &lt;mislead&gt;") < page.index("The first is")
