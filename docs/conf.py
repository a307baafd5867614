"""Sphinx settings. Build with `uv run --group docs sphinx-build -W docs docs/_build`."""

import bayes_judgment

project = "bayes_judgment"
release = bayes_judgment.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
exclude_patterns = ["_build"]

myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
default_role = "code"
autodoc_member_order = "bysource"
autodoc_typehints = "none"

html_theme = "furo"
html_title = "bayes_judgment"
html_show_copyright = False

# What a fit hands to the report is described once, on the base class.
autodoc_default_options = {
    "exclude-members": "answer, captions, methods, notes, plots, references, tables, flagged, "
    "unit_parameters"
}
