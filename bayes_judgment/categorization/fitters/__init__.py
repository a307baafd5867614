"""Maximum-likelihood fits of one strategy to one stretch of trials, on arrays."""
