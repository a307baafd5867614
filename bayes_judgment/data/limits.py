"""The largest inputs that the package accepts."""

from bayes_judgment.data.errors import DataError

LIMITS = {
    "files": 20_000,
    "megabytes in one file": 500,
    "megabytes in one R or JSON file": 100,
    "rows": 2_000_000,
    "participants": 10_000,
    "trials of one participant": 20_000,
    "exemplars of one participant": 1_000,
}


def check_limit(what: str, count: float, where: str = "The data") -> None:
    """Refuse a count past its entry in `LIMITS`."""
    if count > LIMITS[what]:
        raise DataError(f"{where}: {count:,.0f} {what} is past the limit of {LIMITS[what]:,}.")
