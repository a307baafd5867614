"""SPSS and Stata files, whose codes may have labels."""

from functools import partial
from pathlib import Path

from bayes_judgment.data.errors import DataError
from bayes_judgment.data.formats.grid import Grid, named_grid
from bayes_judgment.data.limits import check_limit
from bayes_judgment.data.text import cell_text

LABELLED = {".sav": "SPSS", ".zsav": "SPSS", ".dta": "Stata"}


def labelled_grid(path: Path, name: str) -> Grid:
    import pyreadstat

    program = LABELLED[path.suffix.lower()]
    read = pyreadstat.read_sav if program == "SPSS" else pyreadstat.read_dta
    try:
        _, about = read(path, metadataonly=True)
        check_limit("rows", about.number_rows or 0, name)
        frame, about = read(path)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise DataError(f"{name} is not a readable {program} file ({error}).") from None
    value_labels = {
        column: {cell_text(code): cell_text(label) for code, label in labels.items()}
        for column, labels in about.variable_value_labels.items()
    }
    records = partial(frame.itertuples, index=False, name=None)
    return named_grid(list(frame.columns), records, value_labels=value_labels)
