"""The selected trials of each person, in order, with a ledger of the rows left out."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from bayes_judgment.data.errors import DataError, listing
from bayes_judgment.data.exclusion import Exclusion, excluded_by_columns
from bayes_judgment.data.limits import check_limit
from bayes_judgment.data.order import check_file_order, check_word_order, time_values
from bayes_judgment.data.people import Columns, participant_ids
from bayes_judgment.data.screens import TrialContent, find_screens
from bayes_judgment.data.selection import Selection, exclusions, selection_columns
from bayes_judgment.data.table import LeftOut, Table
from bayes_judgment.data.text import as_list, natural_key
from bayes_judgment.data.unmatched import refuse_unmatched

_NO_TRIAL = "not a trial, with no response and no stimulus of its own"
_EXCLUDED = "the participant is excluded, since {}"

type _Removal = tuple[str, str, np.ndarray]  # as `exclusions` yields them


@dataclass(frozen=True, eq=False, repr=False)
class Trials:
    """Rows sorted by person and time. `person` and `position` have one value per row."""

    table: Table
    participant: list[str]  # the columns that make the ids
    trial: list[str]  # the columns that order the trials
    ids: list[str]  # in natural order, whatever the order of the rows
    person: np.ndarray  # places in `ids`
    position: np.ndarray  # places in the session, from 0; trials left out leave gaps
    lengths: np.ndarray  # each person's session length, gaps included
    ledger: list[LeftOut]
    lost: list[str]  # people with no row left, unless they were excluded
    excluded: list[Exclusion]

    def __len__(self) -> int:
        return len(self.person)

    def leave_out(self, rows: np.ndarray, reason: str) -> Self:
        """Without the masked rows, which enter the ledger and keep their places in time."""
        if not rows.any():
            return self
        if rows.all():
            raise DataError(f"No trials are left after leaving out those with: {reason}.")
        present, person = np.unique(self.person[~rows], return_inverse=True)
        ids = [self.ids[place] for place in present]
        return replace(
            self,
            table=self.table.take(~rows),
            ids=ids,
            person=person,
            position=self.position[~rows],
            lengths=self.lengths[present],
            ledger=[*self.ledger, _entry(self.table, rows, reason)],
            lost=self.lost + sorted(set(self.ids) - set(ids), key=natural_key),
        )

    def without_people(self, reason: str, people: dict[str, float]) -> Self:
        """Without the people who meet a criterion of `exclude`, each given with their value."""
        rows = pd.Index(self.ids).isin(people)[self.person]
        _refuse_excluding_all(~rows, reason)
        left = self.leave_out(rows, _EXCLUDED.format(reason))
        return replace(left, lost=self.lost, excluded=[*self.excluded, Exclusion(reason, people)])

    def slices(self) -> list[slice]:
        """Each person's rows."""
        edges = np.searchsorted(self.person, np.arange(len(self.ids) + 1)).tolist()
        return [slice(start, stop) for start, stop in zip(edges, edges[1:], strict=False)]

    def per_person(
        self, column: str, numeric: bool = False, if_within: str = ""
    ) -> np.ndarray | pd.Categorical:
        """Each person's one label or number in a column. Someone with two is refused.

        `if_within` is the advice for a column that is meant to change within people.
        """
        values = self.table.numbers(column) if numeric else self.table.factor(column)
        starts = np.searchsorted(self.person, np.arange(len(self.ids)))
        differs = np.asarray(values != values[starts][self.person])
        if differs.any():
            row = int(differs.argmax())
            start = int(starts[self.person[row]])
            people = len(np.unique(self.person[differs]))
            advice = ["If that is a slip, correct the cell."] * (people <= len(self.ids) / 2)
            advice += [if_within] if if_within else []
            # Two people with one id would have been refused for having the same trial numbers.
            if set(self.trial) <= set(self.table.fields) - {column}:
                advice.append(
                    "Only if these are different people, in groups that reuse the same ids, pass "
                    f"participant={[column, *self.participant]}."
                )
            self.table.refuse(
                row,
                column,
                f"differs from {self.table.text(column)[start]!r}, which participant "
                f"{self.ids[self.person[row]]!r} has in {self.table.where(start)}. The column "
                f"changes within {people} of {len(self.ids)} people. {' '.join(advice)}".strip(),
            )
        return values[starts]

    def left_out(self) -> pd.DataFrame:
        """The ledger: one row per reason, with its count and the place of its first row."""
        return pd.DataFrame(map(asdict, self.ledger), columns=["reason", "rows", "first"])


def trial_columns(
    participant: Columns,
    trial: Columns | None = None,
    keep: Selection | None = None,
    drop: Selection | None = None,
) -> list[str]:
    """The columns that `select_trials` needs, for `read_table`."""
    return [*as_list(participant), *as_list(trial), *selection_columns(keep, drop)]


def select_trials(
    table: Table,
    participant: Columns,
    trial: Columns | None = None,
    keep: Selection | None = None,
    drop: Selection | None = None,
    content: TrialContent | None = None,
    needs_order: bool = False,
    exclude: Selection | None = None,
) -> Trials:
    """Apply `keep`, `drop` and the columns of `exclude`, and put each person's trials in order.

    With `content`, rows that are not trials take no place in a session. With `needs_order`,
    parts of a session that nothing puts in order are refused.
    """
    participant, trial = as_list(participant), as_list(trial)
    if content is not None:
        refuse_unmatched(table, participant, content.response, keep, drop, exclude)
    removals = list(exclusions(table, keep, drop, participant))
    kept = np.ones(len(table), dtype=bool)
    for _, _, rows in removals:
        kept &= ~rows
    entries = [_entry(table, rows, reason) for _, reason, rows in removals if rows.any()]
    excluded = list(excluded_by_columns(table, exclude, participant, kept))
    for criterion, rows in excluded:
        kept &= ~rows
        _refuse_excluding_all(kept, criterion.reason)
        entries += [_entry(table, rows, _EXCLUDED.format(criterion.reason))] if rows.any() else []
    everyone = participant_ids(table, participant, allow_blank=True)
    keys = pd.DataFrame({"person": pd.factorize(everyone)[0]})
    for place, column in enumerate(trial):
        keys[place] = time_values(table, column, keys["person"].to_numpy())

    no_place = np.zeros(len(table), dtype=bool)
    if content is not None and not table.is_taken_as_is:
        rules = [*(keep or {}).items(), *(drop or {}).items()]
        by_value = {column for column, rule in rules if not isinstance(rule, Mapping)}
        kind = _kinds(table, removals, by_value - {content.response})
        numbers = keys[["person"]] if set(trial) <= set(table.fields) else keys
        no_place = find_screens(table, content, numbers, kind)
        entries += [_entry(table, kept & no_place, _NO_TRIAL)] if (kept & no_place).any() else []
        kept &= ~no_place
        if not kept.any():
            raise DataError(f"No trials are left: each selected row is {_NO_TRIAL}.")
        no_place |= _in_another_phase(table, removals, numbers)

    ids = sorted(set(participant_ids(table.take(kept), participant)), key=natural_key)
    check_limit("participants", len(ids))
    person = np.where(no_place, -1, pd.Index(ids).get_indexer(everyone))
    keys["person"] = person
    _check_trial_numbers(table.take(kept), keys[kept], participant, trial, ids, needs_order)
    if set(trial) <= set(table.fields):
        keys["row"] = np.arange(len(table))
    # A row left out that has a kept row's trial number belongs to another phase.
    keys = pd.concat([keys[kept], keys[~kept & (person >= 0)]]).dropna().drop_duplicates()
    session = keys.sort_values(list(keys.columns)).index.to_numpy()
    for column, _, rows in removals:
        if rows[session].any() and _marks_time(table.take(session), column, person[session]):
            session = session[~(rows[session] & _is_at_an_end(person[session], ~rows[session]))]
    lengths = np.bincount(person[session])
    check_limit(
        "trials of one participant", int(lengths.max()), f"Participant {ids[lengths.argmax()]!r}"
    )
    position = np.arange(len(session)) - np.repeat(np.cumsum(lengths) - lengths, lengths)

    chosen = kept[session]
    accounted_for = {"", *ids, *(person for each, _ in excluded for person in each.people)}
    return Trials(
        table=table.take(session[chosen]),
        participant=participant,
        trial=trial,
        ids=ids,
        person=person[session][chosen],
        position=position[chosen],
        lengths=lengths,
        ledger=table.left_out + entries,
        lost=sorted(set(everyone) - accounted_for, key=natural_key),
        excluded=[criterion for criterion, _ in excluded],
    )


def _refuse_excluding_all(kept: np.ndarray, reason: str) -> None:
    if not kept.any():
        raise DataError(f"Nobody is left once those are excluded for whom {reason}.")


def _entry(table: Table, rows: np.ndarray, reason: str) -> LeftOut:
    return LeftOut(reason, int(rows.sum()), table.where(int(rows.argmax())))


def _kinds(table: Table, removals: list[_Removal], columns: set[str]) -> np.ndarray:
    """A number for each value of these columns that left rows out, and -1 for other rows."""
    kind = np.full(len(table), -1)
    for column, _, rows in removals:
        if column in columns:
            kind[rows] = kind.max() + 1 + pd.factorize(table.text(column)[rows])[0]
    return kind


def _in_another_phase(table: Table, removals: list[_Removal], keys: pd.DataFrame) -> np.ndarray:
    """Rows of a phase that is left out, whose numbers the other phases use again."""
    found = np.zeros(len(table), dtype=bool)
    if keys.shape[1] == 1:
        return found
    number = keys.groupby(list(keys), dropna=False).ngroup().to_numpy()
    by_person = np.argsort(keys["person"].to_numpy(), kind="stable")
    for column, _, rows in removals:
        reused = rows & np.isin(number, number[~rows])
        filled = by_person[table.text(column)[by_person] != ""]
        if reused.any() and len(np.unique(table.text(column)[filled])) > 1:
            person = keys["person"].to_numpy()[filled]
            found |= reused & _marks_time(table.take(filled), column, person)
    return found


def _check_trial_numbers(
    table: Table,
    keys: pd.DataFrame,
    participant: list[str],
    trial: list[str],
    ids: list[str],
    needs_order: bool,
) -> None:
    """Refuse kept rows that their `keys`, a person and then a time for each column, leave open."""
    person = keys["person"].to_numpy()

    def stretches(columns: int) -> np.ndarray:
        return keys.groupby(list(keys)[: columns + 1], dropna=False).ngroup().to_numpy()

    for place, column in enumerate(trial):
        # Converting the cells refuses any that give no order.
        is_number = column not in table.levels and table.is_numeric(column)
        (table.numbers if is_number else table.factor)(column)
        if needs_order:
            check_word_order(table, column, stretches(place))
    if not trial:
        _refuse_shared_ids(table, person, participant, ids)
    if set(trial) <= set(table.fields):
        if needs_order:
            check_file_order(table, stretches(len(trial)), trial, [ids[each] for each in person])
    elif (repeats := keys.duplicated().to_numpy()).any():
        row = int(repeats.argmax())
        earlier = int((keys == keys.iloc[row]).all(axis=1).argmax())
        raise DataError(
            f"{table.where(row, trial[-1])}: participant {ids[person[row]]!r} has trial "
            f"{'/'.join(table.text(column)[row] for column in trial)} twice; the first is in "
            f"{table.where(earlier)}. If a trial has several rows, select the one with the "
            "response, as in keep={'screen': 'response'}. If trial numbers start again in each "
            f"block or day, name that column too, as in trial={['block', *trial]}. If two groups "
            f"reuse the same ids, name both columns, as in participant={['group', *participant]}."
        )


def _refuse_shared_ids(
    table: Table, person: np.ndarray, participant: list[str], ids: list[str]
) -> None:
    """Files that each hold several people, with ids in common, may be groups or sessions."""
    pairs = pd.DataFrame({"person": person, "file": table.file}).drop_duplicates()
    pairs = pairs[pairs.duplicated("file", keep=False)]
    again = pairs[pairs.duplicated("person")]
    if len(again):
        row = int(again.index[0])
        files = [table.files[file] for file in pairs.file[pairs.person == person[row]]]
        raise DataError(
            f"{table.where(row, participant[-1])}: the id {ids[person[row]]!r} is in the files "
            f"{listing(files)}. Name the part in which the file names differ, as in "
            f"'data_{{part}}.csv'. Then pass participant={['part', *participant]} if these are "
            "different people, or trial='part' if they are the same people again. Parts that "
            "are words need their order too, as in levels={'part': ['train', 'test']}."
        )


def _marks_time(table: Table, column: str, person: np.ndarray) -> bool:
    """Whether a column moves on through a session (phase, day, trial), unlike a response time."""
    values = table.loose_numbers(column)
    if (np.diff(values)[np.diff(person) == 0] >= 0).all():
        return True
    if np.isnan(values).any():
        values = pd.factorize(table.labels(column, allow_blank=True))[0]
    pairs = pd.DataFrame({"person": person, "value": values})
    runs = int((pairs != pairs.shift()).any(axis=1).sum())
    return runs <= len(pairs) / 2 and runs == len(pairs.drop_duplicates())


def _is_at_an_end(person: np.ndarray, stays: np.ndarray) -> np.ndarray:
    """The rows before each person's first row that stays, and after their last."""
    so_far = pd.Series(stays).groupby(person).cumsum().to_numpy()
    total = np.bincount(person, weights=stays)[person]
    return ~stays & ((so_far == 0) | (so_far == total))
