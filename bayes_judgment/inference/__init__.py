"""Statistics that know no model: formulas, classical tests, and the Bayesian engine."""
