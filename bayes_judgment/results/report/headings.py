"""Our names in plain words. The user's names stay as they are, within ours too."""

from collections.abc import Collection
from dataclasses import dataclass

from bayes_judgment.results.report.vocabulary import (
    ABBREVIATIONS,
    AROUND_A_NAME,
    AROUND_OURS,
    NAMES,
)


@dataclass(frozen=True)
class Headings:
    """Words the names of one fit's columns and outcomes."""

    kept: Collection[str] = ()  # the user's factors and parameters, and the models compared
    within: Collection[str] = ()  # the data's other columns, such as the cue in `w_<cue>`

    def __call__(self, name: str) -> str:
        if name in self.kept:
            return name
        if name in NAMES:
            return NAMES[name]
        return self._around_users_name(name) or self._around_ours(name) or in_words(name)

    def is_users(self, name: str) -> bool:
        """Whether a name is the user's or ends in one, so that its form says nothing."""
        return name in self.kept or any(name.endswith(f"_{each}") for each in self._users_names)

    @property
    def _users_names(self) -> list[str]:
        return sorted({*self.kept, *self.within}, key=len, reverse=True)

    def _around_users_name(self, name: str) -> str | None:
        for own in self._users_names:
            for pattern, wording in AROUND_A_NAME.items():
                if name == pattern.format(own):
                    return wording.format(own)
            if name.endswith(f"_{own}") and name != f"fitted_{own}":
                return f"{self(name.removesuffix(f'_{own}'))}: {own}"
        return None

    def _around_ours(self, name: str) -> str | None:
        for pattern, wording in AROUND_OURS.items():
            before, after = pattern.split("{}")
            inner = name.removeprefix(before).removesuffix(after)
            if name == pattern.format(inner):
                return wording.format(self(inner))
        return None


def in_words(name: str) -> str:
    """The default: `mean_rmse` is "Mean RMSE"."""
    text = " ".join(word.upper() if word in ABBREVIATIONS else word for word in name.split("_"))
    return text[:1].upper() + text[1:]
