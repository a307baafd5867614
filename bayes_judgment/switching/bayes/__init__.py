"""Bayesian iDBM: the sum over switch points, its PyMC model and its results."""
