"""Why a fit of Bayesian iDBM has not converged, and what would help."""

from collections.abc import Mapping
from typing import Any

from bayes_judgment.categorization.bayes.evidence import LARGEST_ERROR
from bayes_judgment.inference.bayes.diagnostics import MAX_DIVERGENT_SHARE, MAX_RHAT, MIN_ESS

#: The most that the sampler's bins of histories may move a group parameter, in posterior SDs.
BINNING_TOLERANCE = 0.25


def chains_have_converged(checks: Mapping[str, Any]) -> bool:
    """As far as longer chains could help."""
    return checks["max_rhat"] <= MAX_RHAT and checks["min_ess"] >= MIN_ESS


def causes(checks: Mapping[str, Any], options: Mapping[str, Any]) -> list[str]:
    """The checks that failed, each with its remedy."""

    def whose(name: str) -> str:
        """Fits of version 0.1.0 do not say."""
        return f", most of all for participant {checks[name]}" if name in checks else ""

    found = []
    if checks["integration_error"] > LARGEST_ERROR:
        found.append(
            f"The integral over bounds has a standard error of {checks['integration_error']:.2f}"
            f"{whose('integration_error_of')}. Fit again with nodes={4 * options['nodes']:g}."
        )
    if not checks["binning_error"] <= BINNING_TOLERANCE:
        found.append(
            f"Too few bins may have moved estimates by {checks['binning_error']:.2f} posterior SDs"
            f"{whose('binning_error_of')}. Fit again with bins={2 * checks['bins']}."
        )
    if not chains_have_converged(checks):
        found.append(
            f"The largest R-hat is {checks['max_rhat']:.3f} ({checks['max_rhat_of']}) and the "
            f"smallest ESS {checks['min_ess']:.0f} ({checks['min_ess_of']}). "
            "Try a higher max_draws."
        )
    if checks["divergences"] >= MAX_DIVERGENT_SHARE * checks["chains"] * checks["draws"]:
        found.append(f"{checks['divergences']} transitions diverged. Try a higher target_accept.")
    return found
