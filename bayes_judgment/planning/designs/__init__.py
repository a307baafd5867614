"""Kinds of study that can be simulated at any effect and sample size."""

from bayes_judgment.planning.designs.base import PlannedDesign, Sample
from bayes_judgment.planning.designs.dbm import DBMDesign
from bayes_judgment.planning.designs.idbm import IDBMDesign
from bayes_judgment.planning.designs.rulexj import RulExJDesign

__all__ = ["DESIGNS", "DBMDesign", "IDBMDesign", "PlannedDesign", "RulExJDesign", "Sample"]

DESIGNS: dict[str, type[PlannedDesign]] = {
    each.kind: each for each in (RulExJDesign, IDBMDesign, DBMDesign)
}
