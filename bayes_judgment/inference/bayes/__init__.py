"""Priors, the hierarchy, and the engine that samples any PyMC model."""
