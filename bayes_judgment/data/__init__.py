"""From files to checked trial tables. Nothing here knows a model."""

from bayes_judgment.data.errors import DataError, check_names, listing, suggestion
from bayes_judgment.data.limits import LIMITS, check_limit
from bayes_judgment.data.people import Columns, participant_ids
from bayes_judgment.data.preparing import Reading
from bayes_judgment.data.reading import Source, column_names, read_table
from bayes_judgment.data.screens import TrialContent
from bayes_judgment.data.selection import Selection, select_rows, selection_columns
from bayes_judgment.data.table import Table
from bayes_judgment.data.text import as_list, fold, natural_key
from bayes_judgment.data.trials import Trials, select_trials, trial_columns

__all__ = [
    "LIMITS",
    "Columns",
    "DataError",
    "Reading",
    "Selection",
    "Source",
    "Table",
    "TrialContent",
    "Trials",
    "as_list",
    "check_limit",
    "check_names",
    "column_names",
    "fold",
    "listing",
    "natural_key",
    "participant_ids",
    "read_table",
    "select_rows",
    "select_trials",
    "selection_columns",
    "suggestion",
    "trial_columns",
]
