"""The hierarchical Bayesian RulEx-J model."""
