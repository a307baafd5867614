"""Hierarchical RulEx-J beside the same model written plainly in JAGS.

python -m tests.benchmarks.rulexj_jags

Needs Debian's jags, r-cran-rjags and r-cran-jsonlite.
"""

import json
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats
from scipy.special import ndtr

from bayes_judgment.judgment.bayes.regressions import OwnRegressions
from bayes_judgment.judgment.processes.exemplar import Exemplar
from tests.benchmarks.rulexj_cases import study

HERE = Path(__file__).parent
SEED = 8000
NON_CENTRED = (
    "{ w[i, k] ~ dnorm(w_mean[cell[i], k], w_precision[k]) }",
    """{
      raw[i, k] ~ dnorm(0, 1)
      w[i, k] <- w_mean[cell[i], k] + raw[i, k] / sqrt(w_precision[k])
    }""",
)


def jags_data(spec):
    """With people ordered by class and condition."""
    known, grid, scaling, is_perfect = spec.study, spec.grid, spec.scaling, spec.perfect.either
    assert not spec.perfect.memory.any()
    own, cells = OwnRegressions(grid, scaling), known.designs["weights"].unit_cell
    order = np.lexsort((cells, is_perfect))
    cell = cells[order][: (~is_perfect).sum()]
    # JAGS gets each person's own probes, without the grid's padding.
    judged = np.array([np.flatnonzero(row) for row in grid.count])
    repeats, means = (np.take_along_axis(x, judged, axis=1) for x in (grid.count, own.means))
    steps = Exemplar().features(grid.stimuli)["distance"].round()
    at_distance = (steps[..., None] == np.arange(steps.max() + 1)) * grid.stimuli.count[..., None]
    criterion = scaling.judgments(grid.stimuli.criterion)[..., None]
    grams = np.array([own.gram[(cells == each) & ~is_perfect].mean(axis=0) for each in (0, 1)])
    spare = repeats.sum(axis=1) - judged.shape[1]
    by_person = {
        "cues": own.cues[judged],
        "regression": repeats[..., None] * own.cues[judged] @ np.linalg.inv(grams)[cells],
        "judgment": means,
        "repeats": repeats,
        "count": at_distance.sum(axis=1)[judged],
        "total": (at_distance * criterion).sum(axis=1)[judged],
        "scatter": (np.bincount(known.pattern_unit, known.pattern_ss) / scaling.spread**2).clip(
            1e-12
        ),
        "spare": spare,
    }
    return order, {name: values[order] for name, values in by_person.items()} | {
        "n_people": len(order),
        "n_group": len(cell),
        "n_repeaters": len(order) * spare.all(),
        "n_probes": judged.shape[1],
        "n_weights": len(scaling.pooled_weights),
        "n_distances": at_distance.shape[-1],
        "cell": cell + 1,
        "first": np.searchsorted(cell, [0, 1]) + 1,
        "last": np.searchsorted(cell, [1, 2]),
        "pooled": scaling.pooled_weights,
        "floor_sd": scaling.floor / scaling.spread,
        "intercept_mean": [0, 0, -1],
        "intercept_sd": [1, 1, 1.5],
        "spread_scale": [1, 0.5, 1],
    }


def run_jags(spec, iterations, centred=True):
    """Draws by name, shaped (chain, draw), and the CPU seconds that they took."""
    (order, data), text = jags_data(spec), (HERE / "rulexj.jags").read_text()
    if not centred:
        text = text.replace(*NON_CENTRED)
    inits = {"spread": [0.5] * 3, "w_spread": [0.2] * data["n_weights"]}
    with tempfile.TemporaryDirectory() as name:
        model, given, out = (Path(name, file) for file in ("model", "data.json", "draws.csv"))
        model.write_text(text)
        given.write_text(json.dumps({"data": data, "inits": inits}, default=lambda a: a.tolist()))
        command = ["Rscript", HERE / "rulexj_jags.R", model, given, str(iterations), out]
        seconds = float(
            subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.split()[-1]
        )
        draws = {
            name: column.to_numpy().reshape(4, -1) for name, column in pd.read_csv(out).items()
        }
    return draws, order, seconds


def agreement():
    model = study(2.0, SEED, people=5, repeats=2).model(rule_limit=None)
    fit = model.fit(random_seed=SEED, draws=4000, max_draws=16_000, cores=1, predictive=False)
    spec = model.specification
    print(fit.diagnostics())
    for centred, iterations in [(True, 100_000), (False, 70_000)]:
        print("Centred weights" if centred else "Non-centred weights")
        compare(spec, fit.idata.posterior, *run_jags(spec, iterations, centred=centred)[:2])


def compare(spec, ours, theirs, order):
    pairs = [(ours["alpha_mean"][..., c], ndtr(theirs[f"trend[1,{c + 1}]"])) for c in range(2)]
    for f, name in enumerate(["alpha", "s", "sigma"], start=1):
        unit = spec.scaling.spread if name == "sigma" else 1
        pairs.append((ours[f"{name}_sd"], theirs[f"spread[{f}]"]))
        pairs += [
            (ours[name][..., u], unit * theirs[f"{name}[{i}]"]) for i, u in enumerate(order, 1)
        ]
    for k, cue_spread in enumerate(spec.scaling.cue_spread):
        unit = spec.scaling.spread / cue_spread
        pairs += [
            (ours["w"][..., u, k], unit * theirs[f"w[{i},{k + 2}]"]) for i, u in enumerate(order, 1)
        ]
    summaries = {
        "median": (np.median, {"method": "median"}),
        "SD": (np.std, {"method": "sd"}),
        **{
            f"{p:.1%} quantile": (partial(np.quantile, q=p), {"method": "quantile", "prob": p})
            for p in (0.025, 0.975)
        },
    }
    for label, (summary, how) in summaries.items():
        errors = [np.hypot(*(array_stats.mcse(np.array(x), **how) for x in pair)) for pair in pairs]
        values = np.array([[summary(np.array(x)) for x in pair] for pair in pairs])
        gaps = np.abs(values[:, 0] - values[:, 1])
        z, sizes = gaps / errors, gaps / [np.std(b) for _, b in pairs]
        worst = sizes.argmax()
        print(
            f"{len(pairs)} parameters' {label}s: largest gap {z.max():.1f} Monte Carlo errors "
            f"(RMS {np.sqrt((z**2).mean()):.2f}), and {sizes[worst]:.2f} posterior SD "
            f"(in {pairs[worst][0].name}: {values[worst].round(3)})",
            flush=True,
        )


if __name__ == "__main__":
    agreement()
