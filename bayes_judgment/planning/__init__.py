"""Recovery and power studies: simulate a design many times, fit each data set, and summarise."""

from bayes_judgment.planning.designs import DBMDesign, IDBMDesign, RulExJDesign
from bayes_judgment.planning.results import PlanResults
from bayes_judgment.planning.running import run

__all__ = ["DBMDesign", "IDBMDesign", "PlanResults", "RulExJDesign", "run"]
