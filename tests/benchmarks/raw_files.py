"""Each real study from its raw files to a report, against a table tidied in pandas."""

import os
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from tests.raw_studies import STUDIES, assert_same_trials

if __name__ == "__main__":
    data = Path(os.environ["BAYES_JUDGMENT_DATA"]).resolve()
    for name in sys.argv[1:] or STUDIES:
        started = time.monotonic()
        with tempfile.TemporaryDirectory() as folder:
            models = STUDIES[name].models(data, Path(folder))
            assert_same_trials(*models)
            raw, tidied = (model.fit_mle(cores=1, progressbar=False) for model in models)
            for key, table in tidied.tables().items():
                pd.testing.assert_frame_equal(
                    raw.tables()[key][list(table)], table, check_exact=True
                )
            raw.report(Path(folder) / "report.html")
        people = len(models[0].trials.ids)
        print(f"{name}: {people} people, equal ({time.monotonic() - started:.0f} s)", flush=True)
