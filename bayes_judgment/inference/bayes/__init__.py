"""What the Bayesian fits share: priors, the compiled density, sampling and Bayes factors."""
