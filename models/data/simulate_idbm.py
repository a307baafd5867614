"""Write the simulated data of the iDBM study file."""

from pathlib import Path

import bayes_judgment as bj
from bayes_judgment.switching.scenarios import PAPER_SCENARIOS

noise = {"0%": 0.0, "20%": 0.2}
stages = dict.fromkeys(noise, PAPER_SCENARIOS["suboptimal"])
data, _ = bj.simulate_categorization(stages, participants=4, lapse=noise, random_seed=1)
data = data.rename(columns={"condition": "noise"}).round(2)
data.to_csv(Path(__file__).with_name("simulated-helie2017.csv"), index=False)
