"""Bayesian decision bounds: strategy priors, evidence by quadrature, and the block-wise model."""
