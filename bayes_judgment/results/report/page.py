"""Sections as HTML: a self-contained page, or a fragment for a notebook."""

import base64
import io
import re
import warnings
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from bayes_judgment.results.report.files import replacing
from bayes_judgment.results.report.headings import Headings
from bayes_judgment.results.report.sections import Plot, Section
from bayes_judgment.results.report.tables import as_in_python, readable
from bayes_judgment.results.report.text import lines_of

_CODE = re.compile(r"`([a-z_]+(?:\(\)|=)?)`")
_DOTS_PER_INCH = 150
_CSS_PIXELS_PER_INCH = 100


def write_page(
    path: Path,
    title: str,
    sections: Sequence[Section],
    subtitle: str = "",
    headings: Headings | None = None,
) -> Path:
    """Write a page that needs no other file and no network."""
    template = _templates().get_template("page.html")
    lay_out = partial(readable, headings=headings or Headings())
    with replacing(path) as draft:
        page = template.render(title=title, subtitle=subtitle, sections=sections, lay_out=lay_out)
        draft.write_text(page, encoding="utf-8")
    return path


def as_fragment(section: Section) -> str:
    """A section for a notebook's output."""
    template = _templates().get_template("fragment.html")
    return template.render(section=section, lay_out=as_in_python)


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("bayes_judgment.results.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "kind": lambda item: type(item).__name__,
        "lines": lines_of,
        "image": _image,
        "text_and_code": _CODE.split,
    }
    return templates


def _image(plot: Plot) -> dict[str, Any]:
    import matplotlib.pyplot as plt

    picture = io.BytesIO()
    with plt.ioff(), warnings.catch_warnings():
        # A script that the font lacks shows as boxes in plots, and rightly in the tables.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = plot.draw()
        try:
            figure.savefig(picture, format="png", dpi=_DOTS_PER_INCH, metadata={"Software": None})
        finally:
            plt.close(figure)
    return {
        "png": base64.b64encode(picture.getvalue()).decode("ascii"),
        "width": round(figure.get_figwidth() * _CSS_PIXELS_PER_INCH),
    }
