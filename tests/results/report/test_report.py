"""Reports and displays show users' text as text, in a real browser too."""

import csv
import shutil

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from bayes_judgment.results.report.files import write_csv
from bayes_judgment.results.report.sections import Plot
from bayes_judgment.results.report.text import show
from tests.toy import DATA, HOSTILE, Means, MeansFit

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium")
    if program is None:
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


def visit(browser, path, width=1200):
    """The opened page, and all that it logged, popped up or fetched."""
    page = browser.new_page(viewport={"width": width, "height": 800}, offline=True)
    events = []
    page.on("console", lambda message: events.append(message.text))
    page.on("dialog", lambda dialog: (events.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: events.append(request.url))
    page.goto(path.as_uri())
    return page, [event for event in events if event != path.as_uri()]


def test_the_page_is_complete_self_contained_and_literal(browser, tmp_path):
    page, events = visit(browser, Means(DATA, drop={"y": 0}).fit().report(tmp_path / "r.html"))
    assert events == []
    assert page.locator("h2").all_inner_texts() == [
        *["Answer", "Tables", "Predictive checks", "Diagnostics", "Rows left out", "Methods"]
    ]
    assert set(page.locator("#tables td.text").all_text_contents()) == set(HOSTILE)
    assert page.evaluate("[...document.images].map(image => image.naturalWidth)") == [450, 450]
    assert "y is '0' (drop)" in page.inner_text("#rows-left-out")
    assert page.get_by_role("alert").count() == 0


class JudgedFit(MeansFit):
    def answer(self):
        return ["The means differ.", "The tails misfit."]

    def notes(self):
        return ["Few people took part: see `counts()`."]

    def _adequacy(self):
        return ["Roughly.", "The tails misfit."]

    def plots(self):
        return [Plot("Other", self.plot_means), Plot("Effect", self.plot_means, shows_effect=True)]

    def _make_tables(self):
        longer = {f"rows{size}": pd.DataFrame({"value": range(size)}) for size in (16, 2001)}
        return super()._make_tables() | longer


def test_the_first_screen_has_the_answer_the_fit_and_the_effect(browser, tmp_path):
    usual = Means(DATA).fit()
    page, _ = visit(browser, JudgedFit(usual.model, usual.options).report(tmp_path / "r.html"))
    assert page.locator("#answer :is(p, h3)").all_inner_texts() == [
        *["The means differ.", "Does the model fit?", "Roughly.", "The tails misfit."],
        *["Effect", "Before you rely on it", "Few people took part: see counts()."],
    ]
    assert page.evaluate("document.images[0].getBoundingClientRect().bottom") < 800
    assert page.locator("#more-plots h3").all_inner_texts() == ["Other"]

    def shown():
        tables = page.locator("#tables table")
        return tables.evaluate_all("tables => tables.map(each => each.checkVisibility())")

    assert shown() == [True, False, False]
    page.emulate_media(media="print")
    assert shown() == [True, True, False]
    page.get_by_text("2,001 rows", exact=False).first.click()
    assert shown() == [True, True, True]
    assert "The first 2,000 of 2,001 rows" in page.inner_text("#tables")


def test_many_people_fit_on_a_phone(browser, tmp_path):
    data = pd.DataFrame({"subj": [f"{n}{'x' * 80}" for n in range(12)], "y": 1})
    page, _ = visit(browser, Means(data).fit().report(tmp_path / "r.html"), width=380)
    assert page.evaluate("document.documentElement.scrollWidth") <= 380


def test_an_unconverged_fit_says_so_beside_all_its_numbers(browser, tmp_path):
    fit = Means(DATA).fit(converged=False)
    page, _ = visit(browser, fit.report(tmp_path / "r.html"))
    for section in ("answer", "tables", "diagnostics", "predictive-checks"):
        assert "not converged" in page.locator(f"#{section}").get_by_role("alert").inner_text()
    assert "not converged" in repr(fit)
    assert fit.plot_means().get_suptitle() == "NOT CONVERGED"
    assert "not converged" in fit._repr_html_()


def test_notebooks_and_terminals_get_literal_text():
    fit = Means(DATA, drop={"subj": HOSTILE[1]}).fit()
    for shown in (fit, fit.model):
        assert "<img" not in shown._repr_html_()
        assert "\x1b" not in repr(shown)
    assert "&lt;img src=x" in fit._repr_html_()


def test_plot_labels_are_literal():
    figure = Means(DATA).fit().plot_means()
    figure.canvas.draw()
    assert len(figure.axes[0].get_legend().get_texts()) == len(HOSTILE)


def test_spreadsheets_get_no_formulas(tmp_path):
    cells = ["=1+1", "+a", "-2+3", "@x", "\t=1", "-1", "a - b", "é"]
    write_csv(pd.DataFrame({"=name": cells, "number": -0.5}), tmp_path / "table.csv")
    with open(tmp_path / "table.csv", encoding="utf-8-sig", newline="") as file:
        names, numbers = zip(*csv.reader(file), strict=True)
    assert names == ("'=name", "'=1+1", "'+a", "'-2+3", "'@x", "'\t=1", "-1", "a - b", "é")
    assert set(numbers[1:]) == {"-0.5"}


@pytest.mark.parametrize(
    ("value", "text"),
    [(0.5, "0.500"), (0.00012, "0.00012"), (1234.56, "1234.6"), (3e9, "3e+09"), (None, "-")],
)
def test_small_and_large_numbers_keep_their_digits(value, text):
    assert show(value) == text
