"""The selected trials of each person, in order, with a ledger of the rows left out."""

from dataclasses import asdict, dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from bayes_judgment.data.errors import DataError, listing
from bayes_judgment.data.limits import check_limit
from bayes_judgment.data.people import Columns, participant_ids, time_values
from bayes_judgment.data.selection import Selection, exclusions, selection_columns
from bayes_judgment.data.table import LeftOut, Table
from bayes_judgment.data.text import as_list, natural_key


@dataclass(frozen=True, eq=False, repr=False)
class Trials:
    """Rows sorted by person and time. `person` and `position` have one value per row."""

    table: Table
    participant: list[str]  # the columns that make the ids
    ids: list[str]  # in natural order, whatever the order of the rows
    person: np.ndarray  # places in `ids`
    position: np.ndarray  # places in the session, from 0; trials left out leave gaps
    lengths: np.ndarray  # each person's session length, gaps included
    ledger: list[LeftOut]
    lost: list[str]  # people with no row left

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

    def slices(self) -> list[slice]:
        """Each person's rows."""
        edges = np.searchsorted(self.person, np.arange(len(self.ids) + 1)).tolist()
        return [slice(start, stop) for start, stop in zip(edges, edges[1:], strict=False)]

    def per_person(self, column: str, numeric: bool = False) -> np.ndarray:
        """Each person's one label or number in a column. Someone with two is refused."""
        values = self.table.numbers(column) if numeric else self.table.labels(column)
        starts = np.searchsorted(self.person, np.arange(len(self.ids)))
        differs = values != values[starts][self.person]
        if differs.any():
            row = int(differs.argmax())
            start = int(starts[self.person[row]])
            self.table.refuse(
                row,
                column,
                f"differs from {self.table.text(column)[start]!r}, which participant "
                f"{self.ids[self.person[row]]!r} has in {self.table.where(start)}. If two groups "
                f"reuse the same ids, pass participant={[column, *self.participant]}.",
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
) -> Trials:
    """Apply `keep` and `drop`, and put each person's trials in order."""
    removals = list(exclusions(table, keep, drop, participant))
    kept = np.ones(len(table), dtype=bool)
    for _, _, rows in removals:
        kept &= ~rows
    ids = sorted(set(participant_ids(table.take(kept), participant)), key=natural_key)
    check_limit("participants", len(ids))
    everyone = participant_ids(table, participant, allow_blank=True)
    person = pd.Index(ids).get_indexer(everyone)

    session = _in_time_order(table, person, kept, as_list(participant), as_list(trial), ids)
    for column, _, rows in removals:
        if rows[session].any() and _marks_time(table.take(session), column, person[session]):
            session = session[~(rows[session] & _is_at_an_end(person[session], ~rows[session]))]
    lengths = np.bincount(person[session])
    check_limit(
        "trials of one participant", int(lengths.max()), f"Participant {ids[lengths.argmax()]!r}"
    )
    position = np.arange(len(session)) - np.repeat(np.cumsum(lengths) - lengths, lengths)

    chosen = kept[session]
    entries = [_entry(table, rows, reason) for _, reason, rows in removals if rows.any()]
    return Trials(
        table=table.take(session[chosen]),
        participant=as_list(participant),
        ids=ids,
        person=person[session][chosen],
        position=position[chosen],
        lengths=lengths,
        ledger=table.left_out + entries,
        lost=sorted(set(everyone) - set(ids) - {""}, key=natural_key),
    )


def _entry(table: Table, rows: np.ndarray, reason: str) -> LeftOut:
    return LeftOut(reason, int(rows.sum()), table.where(int(rows.argmax())))


def _in_time_order(
    table: Table,
    person: np.ndarray,
    kept: np.ndarray,
    participant: list[str],
    trial: list[str],
    ids: list[str],
) -> np.ndarray:
    """The rows that have a place in someone's session, sorted by person and time."""
    keys = pd.DataFrame({"person": person})
    chosen = table.take(kept)
    for place, column in enumerate(trial):
        # Converting the kept cells refuses any that give no order.
        (chosen.numbers if table.is_numeric(column) else chosen.labels)(column)
        keys[place] = time_values(table, column, person)
    if not trial:
        _refuse_shared_ids(chosen, person[kept], participant, ids)
    if set(trial) <= set(table.fields):
        keys["row"] = np.arange(len(table))

    repeats = keys[kept].duplicated().to_numpy()
    if repeats.any():
        row = int(repeats.argmax())
        earlier = int((keys[kept] == keys[kept].iloc[row]).all(axis=1).argmax())
        raise DataError(
            f"{chosen.where(row, trial[-1])}: participant {ids[person[kept][row]]!r} has trial "
            f"{'/'.join(chosen.text(column)[row] for column in trial)} twice; the first is in "
            f"{chosen.where(earlier)}. If trial numbers start again in each block or day, name "
            f"that column too, as in trial={['block', *trial]}. If two groups reuse the same "
            f"ids, name both columns, as in participant={['group', *participant]}."
        )
    # A row left out that has a kept row's trial number belongs to another phase.
    keys = pd.concat([keys[kept], keys[~kept & (person >= 0)]]).dropna().drop_duplicates()
    return keys.sort_values(list(keys.columns)).index.to_numpy()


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
            "different people, or trial='part' if they are the same people again."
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
