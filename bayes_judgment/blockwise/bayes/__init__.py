"""Bayesian DBM: each block's evidence, its PyMC model and its results."""
