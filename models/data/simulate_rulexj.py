"""Write the simulated data of the RulEx-J study files."""

from pathlib import Path

import bayes_judgment as bj

folder = Path(__file__).parent
example = bj.simulate_judgments(
    people=20, alpha={"rule": 0.75, "exemplar": 0.40}, sigma=4, repeats=2, random_seed=1
)
example.trials.convert_dtypes().to_csv(folder / "simulated-example-trials.csv", index=False)
example.exemplars.to_csv(folder / "simulated-example-exemplars.csv", index=False)
for seed, name in enumerate(["1A", "1B", "2"]):
    trials = bj.simulate_paper_experiment(name, random_seed=seed).trials
    trials.to_csv(folder / f"simulated-broder2017-{name.lower()}.csv", index=False)
