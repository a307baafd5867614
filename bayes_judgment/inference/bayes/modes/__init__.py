"""Chains for posteriors in which a person can have several modes."""
