"""Save a small fit of each kind, from simulated data: `python -m tests.saved_fits.remake`.

The files test that later releases load what this one saves. Run this when the format version
rises, and keep the files of earlier versions.
"""

import warnings
from pathlib import Path

import bayes_judgment as bj
from bayes_judgment.results.storage import FORMAT_VERSION

FOLDER = Path(__file__).parent
# Far too few draws to converge, but the files stay small.
SHORT = {"random_seed": 1, "chains": 2, "draws": 25, "tune": 100}


def models():
    judgments = bj.simulate_judgments(
        people=3, alpha={"rule": 0.8, "exemplar": 0.3}, sigma=2, random_seed=1
    )
    stages = {
        name: [bj.Stage("1dx"), bj.Stage("glc", first)]
        for name, first in {"early": (20, 30), "late": (40, 50)}.items()
    }
    data, _ = bj.simulate_categorization(stages, participants=2, trials=80, random_seed=1)
    shared = {"participant": "participant", "dimensions": ["x", "y"], "response": "response"}
    shared |= {"category": "category", "strategies": ["biased_guess", "1dx", "glc"]}
    return [
        (judgments.model(), {}),
        (bj.IDBM(data.round(1), **shared, switching="condition"), {"window": 40, "run": 5}),
        (bj.DBM(data.round(1), **shared, block=40, by="condition"), {}),
    ]


def main():
    warnings.simplefilter("ignore", bj.ConvergenceWarning)
    for model, classical in models():
        for fit in (model.fit_mle(**classical), model.fit(**SHORT)):
            path = fit.save(FOLDER / f"format{FORMAT_VERSION}-{model.kind}-{fit.method}.nc")
            if repr(bj.load(path)) != repr(fit):
                raise SystemExit(f"{path.name} does not load as the fit that was saved.")
            fit.conditions().to_csv(path.with_suffix(".csv"), index=False, float_format="%.8g")


if __name__ == "__main__":
    main()
