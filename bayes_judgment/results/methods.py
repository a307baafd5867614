"""How a fit was sampled, in words for a methods section."""

from collections.abc import Mapping
from typing import Any

from bayes_judgment.inference.bayes.diagnostics import MAX_RHAT, MIN_ESS
from bayes_judgment.inference.bayes.options import ACCEPTANCE_LADDER, SamplerOptions
from bayes_judgment.inference.bayes.priors import NOTATION, Priors

_PYMC = (
    "Abril-Pla, O., et al. (2023). PyMC: a modern, and comprehensive probabilistic programming "
    "framework in Python. PeerJ Computer Science, 9, e1516."
)
_NUTPIE = (
    "PyMC Developers. nutpie: A fast sampler for Bayesian posteriors [Computer software]. "
    "https://github.com/pymc-devs/nutpie"
)
_SAVAGE_DICKEY = (
    "Wagenmakers, E.-J., Lodewyckx, T., Kuriyal, H., & Grasman, R. (2010). Bayesian hypothesis "
    "testing for psychologists: A tutorial on the Savage-Dickey method. Cognitive Psychology, 60, "
    "158-189."
)
_CREDITS = {
    "nutpie": "nutpie (PyMC Developers)",
    "pymc": "PyMC",
    "jumping": "bayes_judgment, alternating with Metropolis-Hastings jumps between each "
    "participant's modes",
}


def _sampler(checks: Mapping[str, Any]) -> str:
    """Format 1 files do not name it, and nutpie was the default then too."""
    return checks.get("sampler", "nutpie")


def notation_in_words(priors: Priors) -> str:
    """How the parameters of the priors' families are to be read."""
    used = {"Normal", *(prior.family for _, prior in priors.items())}
    return f"In the priors, {'; '.join(words for name, words in NOTATION.items() if name in used)}."


def sampling_in_words(
    options: Mapping[str, Any], checks: Mapping[str, Any], has_bayes_factors: bool
) -> str:
    """From a fit's `options` and `diagnostics()`."""
    sampler, acceptance = _sampler(checks), checks["target_accept"]
    credit = _CREDITS.get(sampler, sampler)
    least, most = SamplerOptions(0, options.get("draws"), options.get("max_draws")).draw_limits
    sentences = [
        "The model was written in PyMC (Abril-Pla et al., 2023). We drew "
        f"{checks['chains']} chains of {checks['draws']:,} draws, after {options['tune']} of "
        f"warm-up, with the No-U-Turn sampler of {credit} (target acceptance {acceptance:g}, seed "
        f"{options['random_seed']})."
    ]
    if least < most:
        sentences.append(
            f"The chains' length was not fixed in advance: from {least:,} draws, they went on "
            f"until R-hat was at most {MAX_RHAT} and the effective sample size at least {MIN_ESS} "
            f"for every reported parameter, up to a limit of {most:,}."
        )
    abandoned = [f"{each:g}" for each in ACCEPTANCE_LADDER if each < acceptance]
    if abandoned and "target_accept" not in options:
        sentences.append(
            f"Transitions diverged at a target acceptance of {' and of '.join(abandoned)}, so "
            "those draws were discarded and the chains started anew."
        )
    if count := checks.get("replaced_chains"):
        sentences.append(f"Chains that froze during warm-up were replaced ({count} in all).")
    sentences.append(
        f"The largest R-hat was {checks['max_rhat']:.3f}, the smallest effective sample size "
        f"{checks['min_ess']:.0f}, and {checks['divergences']} transitions diverged. Intervals are "
        "equal-tailed."
    )
    if has_bayes_factors:
        sentences.append(
            "Bayes factors are Savage-Dickey density ratios (Wagenmakers et al., 2010)."
        )
    return " ".join(sentences)


def convergence_in_words(checks: Mapping[str, Any]) -> list[str]:
    """A sentence from a fit's `diagnostics()`, or none if it was not sampled."""
    if "max_rhat" not in checks:
        return []
    return [
        f"The sampler {'converged' if checks['converged'] else 'has not converged'} (largest R-hat "
        f"{checks['max_rhat']:.3f}, smallest effective sample size {checks['min_ess']:.0f}, "
        f"divergent transitions {checks['divergences']})."
    ]


def sampling_references(checks: Mapping[str, Any], has_bayes_factors: bool) -> list[str]:
    """The works that `sampling_in_words` cites."""
    return [
        _PYMC,
        *[_NUTPIE] * (_sampler(checks) == "nutpie"),
        *[_SAVAGE_DICKEY] * has_bayes_factors,
    ]
