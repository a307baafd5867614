"""What every model shares: formulas, priors, sampling, diagnostics, contrasts, saved fits."""
