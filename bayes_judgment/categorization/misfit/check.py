"""Who is not described by a fit, and which of the strategies that it lacked would do better."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtri

from bayes_judgment.categorization.classical.lapses import Span
from bayes_judgment.categorization.misfit.scores import correct_guesses, shared_error
from bayes_judgment.categorization.strategies import Strategy
from bayes_judgment.categorization.study import CategorizationStudy

#: No model is exact, so a misfit must be large as well as beyond chance.
LARGE_ERROR = 0.15
WELL_ABOVE_CHANCE = 0.15
#: For each of the two signs, in a whole study.
_FALSE_ALARMS = 0.001
_CLEARLY_LOWER_BIC = 10
#: Most large studies have someone who does a thing of their own.
WIDESPREAD = 0.1


def check_people(
    study: CategorizationStudy,
    people: list[list[Span]],
    predicted: np.ndarray | None,
    others: Sequence[Strategy],
) -> pd.DataFrame:
    """A row for each person. See `CategorizationFit.misfit`.

    `predicted` holds the chances (trial, code) on everyone's answered trials. Without it, each
    span's strategy is refitted. `others` are the strategies that might be suggested.
    """
    errors, guesses, correct = [], [], []
    for spans, chances in zip(people, _predictions(study, people, predicted), strict=True):
        errors.append(np.sum([shared_error(span, chances[span.trials]) for span in spans], axis=0))
        scores, hits = zip(*map(correct_guesses, spans), strict=True)
        guesses.append(np.sum(scores, axis=0))
        correct.append(sum(hits))
    squared_error, is_missed = _judged(np.array(errors), LARGE_ERROR**2)
    lead, beats_chance = _judged(np.array(guesses), WELL_ABOVE_CHANCE)
    guessed = np.array(guesses)[:, -1]
    accuracy = np.array(correct) / np.where(guessed, guessed, np.nan)
    return pd.DataFrame(
        {
            "prediction_error": np.sqrt(np.maximum(squared_error, 0)),
            "missed": is_missed,
            "guesses": guessed.astype(int),
            "guess_accuracy": accuracy,
            "chance": accuracy - lead,
            "above_chance": beats_chance,
            "better_strategy": [
                _better_strategy(spans, others) if at_fault else ""
                for spans, at_fault in zip(people, is_missed | beats_chance, strict=True)
            ],
        }
    )


def is_widespread(people: pd.DataFrame) -> bool:
    """Whether the table of `check_people` casts doubt on the whole study's answer."""
    return bool((people["missed"] | people["above_chance"]).mean() >= WIDESPREAD)


def _predictions(
    study: CategorizationStudy, people: list[list[Span]], predicted: np.ndarray | None
) -> list[np.ndarray]:
    """Each person's chances, by place in the session."""
    result, start = [], 0
    for session, spans in zip(study.sessions, people, strict=True):
        chances = np.full((len(session.responses), session.response_count), np.nan)
        stop = start + session.answered.sum()
        if predicted is None:
            for span in spans:
                chances[span.trials] = span.fit.chances
        else:
            chances[session.answered] = predicted[start:stop]
        result.append(chances)
        start = stop
    return result


def _judged(scores: np.ndarray, large: float) -> tuple[np.ndarray, np.ndarray]:
    """Each person's score per trial, and whether it is both large and beyond chance.

    Short sessions prove little one by one, so it is enough that the study's score is both.
    """
    total, variance, trials = np.vstack([scores, scores.sum(axis=0)]).T
    mean = total / np.where(trials, trials, np.nan)
    is_large = mean >= large
    is_clear = is_large & (total > -ndtri(_FALSE_ALARMS / len(total)) * np.sqrt(variance))
    return mean[:-1], is_large[:-1] & (is_clear[:-1] | is_clear[-1])


def _better_strategy(spans: list[Span], others: Sequence[Strategy]) -> str:
    """The one that would lower BIC most, by taking over the spans that it fits better."""
    gains = {
        strategy.name: sum(
            max(span.fit.bic - span.fitted_by(strategy).bic, 0)
            for span in spans
            if strategy.fits_in(span.scale)
        )
        for strategy in others
    }
    best = max(gains, key=gains.__getitem__, default="")
    return best if best and gains[best] > _CLEARLY_LOWER_BIC else ""
