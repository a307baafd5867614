"""A judgment model's checked data and settings, which its fits and analyses work from."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from bayes_judgment.data import Table, Trials
from bayes_judgment.judgment.data.reading import Roles
from bayes_judgment.judgment.data.study import Study
from bayes_judgment.judgment.variant import Variant


@dataclass(frozen=True, eq=False, repr=False)
class Description:
    study: Study
    variant: Variant
    roles: Roles
    table: Table  # every row that was read
    trials: Trials  # the rows that are fitted
    arguments: Mapping[str, Any]  # of the model's constructor
