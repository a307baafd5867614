"""Fits that earlier releases saved, in the form that this release builds its models from."""

from dataclasses import replace

from bayes_judgment.data import Table
from bayes_judgment.results.storage import SavedFit


def migrated(saved: SavedFit) -> SavedFit:
    """A fit whose model will get exactly the data that it was fitted to.

    Format 1 counted every row as a trial, let the order of rows and files stand, and took codes,
    `NA` and shared columns at face value. Its results belong to that reading, so its tables are
    marked to be taken as they are. The mark is saved with them if the fit is saved again. They
    also keep their decimal marks, which are settled when a file is read.
    """
    if saved.kind == "rulexj":  # a file that names no limit on the rule was fitted without one
        saved = replace(saved, model_arguments={"rule_limit": None} | saved.model_arguments)
    if saved.format_version > 1:
        return saved
    arguments = {
        name: replace(value, is_taken_as_is=True) if isinstance(value, Table) else value
        for name, value in saved.model_arguments.items()
    }
    return replace(saved, model_arguments=arguments)
