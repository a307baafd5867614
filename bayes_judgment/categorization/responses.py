"""Response keys and category labels, coded as A, B and so on, or as missing."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from bayes_judgment.categorization.keys import LETTERS, MISSING, KeyMap, codes_for
from bayes_judgment.data import DataError, Table, Trials, listing, natural_key

MOST_STRAY = 0.1
_STRETCH = 25  # trials in which to look for the two keys in use


def keys_from_categories(table: Table, column: str, category: str, missing: Any) -> KeyMap | None:
    """Three or more responses: the categories themselves, or as many other keys."""
    keys = set(table.labels(column, allow_blank=True)[~table.is_missing(column, missing)])
    names = sorted(_category_counts(table, category).index, key=natural_key)
    if len(keys) <= 2 or not 2 < len(names) <= len(LETTERS):
        return None
    if sum(table.equals(column, [name]).any() for name in names) > max(len(names) / 2, 2):
        return KeyMap.of(names)
    return KeyMap.of(sorted(keys, key=natural_key)) if len(keys) == len(names) else None


def code_responses(
    trials: Trials, column: str, key_map: KeyMap | None, missing: Any, dimensions: Sequence[str]
) -> tuple[np.ndarray, KeyMap, np.ndarray]:
    """Each row's code, the keys of the responses, and which rows hold some other key."""
    given = ~trials.table.is_missing(column, missing)
    keys = trials.table.labels(column, allow_blank=True)
    counts = pd.Series(keys[given]).value_counts()
    if key_map is None:
        if len(counts) > 2:
            advice = (
                f"Name them, A first, as in labels={sorted(counts.index[:2], key=natural_key)}. "
                "Other keys then count as missed trials."
            )
            if counts.iloc[2] > MOST_STRAY * given.sum():
                common = counts.index[counts > MOST_STRAY / 5 * given.sum()]
                advice = (
                    f"The models take up to {len(LETTERS)}: name them, as in "
                    f"labels={sorted(common[: len(LETTERS)], key=natural_key)}. If several keys "
                    "mean the same, give each response a list of keys in `labels`. "
                    "If one means no response, list it in `missing`."
                )
            raise DataError(
                f"{_first_use(trials, column, given & (keys == counts.index[2]))}, one of "
                f"{len(counts)} different responses: {_tally(counts)}. "
                + (_advice_on_pairs(trials, keys, given, dimensions) or advice)
            )
        found = [*sorted(counts.index, key=natural_key), "(never given)", "(never given)"]
        key_map = KeyMap.of(found[:2])
    codes = key_map.code(trials.table, column)
    codes[~given] = MISSING
    stray = given & (codes == MISSING)
    others = pd.Series(keys[stray]).value_counts()
    is_common = len(others) and others.iloc[0] > MOST_STRAY * given.sum()
    people = len(trials.ids)
    has_none = np.bincount(trials.person[codes != MISSING], minlength=people) == 0
    if not is_common and (only_stray := stray & has_none[trials.person]).any():
        others = pd.Series(keys[only_stray]).value_counts()
        is_common = True
    if is_common:
        key = others.index[0]
        raise DataError(
            f"{_first_use(trials, column, stray & (keys == key))}, which is not one of the labels "
            f"{listing(key_map.every_key)} and makes up {counts[key] / given.sum():.0%} of the "
            f"responses ({_tally(counts)}). "
            + (
                (len(key_map) == 2 and _advice_on_pairs(trials, keys, given, dimensions))
                or "If this key gives a response, correct `labels`, where a response may also have "
                "a list of keys. If it means no response, list it in `missing`."
            )
        )
    return codes, key_map, stray


def _advice_on_pairs(
    trials: Trials, keys: np.ndarray, given: np.ndarray, dimensions: Sequence[str]
) -> str | None:
    """What to write if some people, or some parts of the session, have other keys."""
    stretches = pd.Series(keys[given]).groupby(
        [trials.person[given], trials.position[given] // _STRETCH]
    )
    in_use: Counter[tuple[str, ...]] = Counter()
    for _, pressed in stretches:
        top = Counter(pressed).most_common(2)
        if len(top) == 2 and top[0][1] + top[1][1] >= (1 - MOST_STRAY) * len(pressed):
            in_use[tuple(sorted((key for key, _ in top), key=natural_key))] += 1
    pairs: list[tuple[str, ...]] = []
    for pair, _ in in_use.most_common():
        if not any(set(pair) & set(other) for other in pairs):
            pairs.append(pair)
    if len(pairs) < 2 or sum(in_use[pair] for pair in pairs) < stretches.ngroups / 2:
        return None
    # Keys that mean the same are pressed for the same stimuli.
    stimuli = pd.DataFrame({column: trials.table.loose_numbers(column) for column in dimensions})
    means = (stimuli / stimuli.std()).groupby(keys).mean()
    leanings = [means.loc[first] - means.loc[second] for first, second in pairs]
    agrees = [(leaning * leanings[0]).sum() >= 0 for leaning in leanings]
    aligned = [pair if same else pair[::-1] for pair, same in zip(pairs, agrees, strict=True)]
    return (
        f"There seem to be {len(pairs)} pairs of keys. List those that mean the same together, "
        f"A first, as in labels={[list(label) for label in zip(*aligned, strict=True)]}."
    )


def code_categories(
    table: Table, column: str, responses: np.ndarray, keys: KeyMap, category_labels: Any
) -> tuple[np.ndarray, KeyMap]:
    """Each row's correct response, ``MISSING`` if blank, and the labels of the categories."""
    given = ~table.is_missing(column)
    if category_labels is not None:
        labels = KeyMap.of(category_labels, setting="category_labels")
        if len(labels) != len(keys):
            raise DataError(f"`category_labels` needs {len(keys)} values, one for each response.")
    elif readings := _written_like_keys(table, column, keys, given):
        labels = max(readings, key=lambda each: (each.code(table, column) == responses).sum())
    else:
        names = _category_names(table, column, len(keys))
        order, lead = _best_pairing(KeyMap.of(names).code(table, column), responses, len(keys))
        if lead <= 4:
            raise DataError(
                f"Column {column!r} holds {listing(names)}, and the responses do not show which of "
                f"them goes with the response {keys.names[0]!r}. If the keys were counterbalanced, "
                "name the column that says who had which, or the participant column, in "
                f"`labels_by`. Otherwise list them in the responses' order, as in "
                f"category_labels={names}."
            )
        labels = KeyMap.of([names[place] for place in order])
    codes = labels.code(table, column)
    if (unknown := given & (codes == MISSING)).any():
        table.refuse(int(unknown.argmax()), column, "is not one of `category_labels`.")
    return codes, labels


def keys_by_accuracy(
    table: Table, response: str, keys: KeyMap, by: str, category: str, category_labels: Any
) -> tuple[KeyMap, Any, list[str]]:
    """Swap the keys at each level of `by` at which that makes people clearly beat chance.

    Also returns the category labels that this assumes, and the levels that are too near chance.
    """
    own, responses = keys.keys[None], keys.code(table, response)
    if category_labels is None:
        is_like_keys = _written_like_keys(table, category, keys, ~table.is_missing(category))
        category_labels = own if is_like_keys else _category_names(table, category, len(keys))
    categories, _ = code_categories(table, category, responses, keys, category_labels)
    levels = table.labels(by)
    pairings = {
        str(level): _best_pairing(responses[rows], categories[rows], len(keys))
        for level, rows in pd.Series(levels).groupby(levels).indices.items()
    }
    ordered, swapped = sorted(pairings, key=natural_key), {}
    for level in ordered:
        order, lead = pairings[level]
        swapped[level] = [own[place] for place in order] if lead > 3 else own
    return KeyMap(swapped, by), category_labels, [x for x in ordered if pairings[x][1] <= 3]


def _written_like_keys(table: Table, column: str, keys: KeyMap, given: np.ndarray) -> list[KeyMap]:
    """The column may hold each trial's correct key, or categories that are named like keys."""
    readings = [keys, KeyMap.of(next(iter(keys.keys.values())))]
    return [each for each in readings if (each.code(table, column)[given] != MISSING).all()]


def _category_counts(table: Table, column: str) -> pd.Series:
    return pd.Series(
        table.labels(column, allow_blank=True)[~table.is_missing(column)]
    ).value_counts()


def _category_names(table: Table, column: str, responses: int) -> list[str]:
    counts = _category_counts(table, column)
    if len(counts) > responses:
        raise DataError(
            f"Column {column!r} holds {len(counts)} categories ({_tally(counts)}), but there are "
            f"{responses} responses. List every response in `labels`, select some categories with "
            "`keep`, or list those that mean the same together in `category_labels`. If the others "
            "mark trials with no right answer, leave `category` out."
        )
    absent = [f"(never shown{f' {number + 1}' * (number > 0)})" for number in range(responses)]
    return [*sorted(counts.index, key=natural_key), *absent][:responses]


def _best_pairing(codes: np.ndarray, targets: np.ndarray, count: int) -> tuple[np.ndarray, float]:
    """For each target, A first, the place of the code that goes with it.

    Also by how many standard errors that beats the nearest rival, which swaps two of them.
    """
    from scipy.optimize import linear_sum_assignment

    known, order = (codes != MISSING) & (targets != MISSING), codes_for(count)
    met = np.zeros((count, count))
    np.add.at(met, (targets[known], codes[known]), 1)
    met = met[np.ix_(order, order)]
    places = linear_sum_assignment(met, maximize=True)[1]
    paired = met[:, places]
    hits, misses = np.add.outer(*[np.diag(paired)] * 2), paired + paired.T
    leads = (hits - misses) / np.sqrt((hits + misses).clip(1))
    return places, float(leads[np.triu_indices(count, 1)].min())


def _first_use(trials: Trials, column: str, rows: np.ndarray) -> str:
    row = int(rows.argmax())
    who, key = trials.ids[trials.person[row]], trials.table.text(column)[row]
    return f"{trials.table.where(row, column)}: participant {who!r} responded {key[:60]!r}"


def _tally(counts: pd.Series, most: int = 12) -> str:
    shown = ", ".join(f"{key[:60]!r}: {count:,}" for key, count in counts.iloc[:most].items())
    return shown + (", ..." if len(counts) > most else "")
