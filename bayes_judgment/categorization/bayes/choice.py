"""Which strategy someone takes up: DBM's in each block, and iDBM's first."""

from typing import Any

import pytensor.tensor as pt
from scipy.linalg import helmert

from bayes_judgment.categorization.study import CategorizationStudy
from bayes_judgment.inference.bayes.graphs import Holder
from bayes_judgment.inference.bayes.hierarchy import linear_predictor


def shared_coords(study: CategorizationStudy) -> dict[str, Any]:
    """The dimensions that the PyMC models of DBM and iDBM both have."""
    return {
        "participant": study.participants,
        "strategy": study.strategy_names,
        "strategy_contrast": range(len(study.strategies) - 1),
        "coefficient": study.whole_design.coefficients[1:],
        "cell": study.whole_design.cell_labels,
        study.between("coefficient"): study.design.coefficients[1:],
        study.between("cell"): study.design.cell_labels,
    }


def contrast_basis(study: CategorizationStudy, hold: Holder) -> Any:
    """(contrast, strategy). The rows are orthonormal, so normal priors treat strategies alike."""
    return hold(helmert(len(study.strategies)))


def strategy_probabilities(rows: Any, intercept: Any, effects: Any | None, basis: Any) -> Any:
    """(row, ..., strategy): a multinomial logistic regression on contrasts between strategies."""
    return pt.special.softmax(linear_predictor(rows, intercept, effects) @ basis, axis=-1)
