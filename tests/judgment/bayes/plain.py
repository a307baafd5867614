"""The hierarchical model's joint density, written straight from its description with SciPy."""

import numpy as np
from scipy import linalg, special, stats


def exemplar_judgment(study, unit, probe, rates):
    learned = study.exemplar_sets[study.unit_set[unit]]
    similarity = np.exp(-np.abs(learned.cues - probe) @ rates)
    return similarity @ learned.criterion / similarity.sum()


def judgment_likelihood(model, floor, judgment, rule, memory, trained, alpha, sigma, recall):
    """Of one judgment, in the user's units."""
    variant, step = model.variant, model.study.step
    low, high = variant.scale or (-np.inf, np.inf)

    def of(law):
        if judgment <= low:
            return law.cdf(low + step / 2)
        return law.sf(high - step / 2) if judgment >= high else law.pdf(judgment)

    def around(mean):
        scale = np.hypot(sigma, floor)
        return of(
            stats.t(4, mean, scale) if variant.noise_name == "student" else stats.norm(mean, scale)
        )

    if variant.process.name == "mixture":
        value = alpha * around(rule) + (1 - alpha) * around(memory)
    else:
        value = around(alpha * rule + (1 - alpha) * memory)
    if variant.recall and not np.isnan(trained):
        value = recall * of(stats.uniform(trained - step / 2, step)) + (1 - recall) * value
    return value


def trial_log_likelihood(model, floor, parameters):
    """Per trial, for one draw's values."""
    study, values = model.study, []
    for judgment, pattern in zip(study.trial_judgment, study.trial_pattern, strict=True):
        unit, probe = study.pattern_unit[pattern], study.pattern_cues[pattern]
        own = parameters[unit]
        attention = getattr(own, "attention", 1.0)
        rates = (
            np.abs(own.w)
            if model.variant.attention == "tied"
            else -np.log(own.s) * attention / study.cue_unit
        )
        memory = exemplar_judgment(study, unit, probe, rates)
        modules = (own.w0 + probe @ own.w, memory, study.pattern_trained[pattern])
        values.append(
            judgment_likelihood(
                model, floor, judgment, *modules, own.alpha, own.sigma, getattr(own, "recall", 0)
            )
        )
    return np.log(values)


def latent_values(spec, parameters):
    """Each family's normally distributed values, shaped (component, unit)."""
    scaling, found = spec.scaling, {}
    found["alpha"] = special.ndtri(parameters.alpha)[None]
    found["s"] = special.ndtri(parameters.s / spec.variant.s_max)[None]
    found["sigma"] = np.log(parameters.sigma / scaling.spread)[None]
    level = parameters.w0 + parameters.w @ scaling.cue_centre - scaling.centre
    found["weights"] = np.vstack([level, (parameters.w * scaling.cue_spread).T]) / scaling.spread
    if hasattr(parameters, "recall"):
        found["recall"] = special.ndtri(parameters.recall)[None]
    if hasattr(parameters, "attention"):
        basis = linalg.helmert(parameters.w.shape[1]).T / np.sqrt(2)
        found["attention"] = np.linalg.pinv(basis) @ np.log(parameters.attention).T
    return {family.name: found[family.name] for family in spec.variant.parameters}


def trend(spec, family, blocks):
    """The formula's prediction for each unit."""
    name = family.name
    design = spec.design(family)
    effects = blocks.get(f"{name}_difference", np.zeros((1, 0))) @ design.matrix[:, 1:].T
    mean = np.atleast_2d(blocks[f"{name}_intercept"][..., None] + effects)
    if name in ("alpha", "s", "recall"):
        variance = blocks[f"{name}_sd"] ** 2 + blocks.get(f"{name}_within_sd", 0) ** 2
        return mean * np.sqrt(1 + variance)
    return mean


def group_means(spec, family, blocks, parameters):
    """The mean of each unit's latent values, and a factor on their SDs."""
    name, study, variant = family.name, spec.study, spec.variant
    design, mean = spec.design(family), trend(spec, family, blocks)
    if name != "weights":
        return mean, 1.0
    pooled = spec.scaling.pooled_weights
    mean = mean + pooled[:, None]
    if variant.process.name != "rulexj":
        return mean, 1.0
    for cell in np.unique(design.unit_cell):
        members = design.unit_cell == cell
        patterns = study.trial_pattern[members[study.trial_unit]]
        part = []
        for unit, probe in zip(
            study.pattern_unit[patterns], study.pattern_cues[patterns], strict=True
        ):
            own = parameters[unit]
            rates = -np.log(own.s) * (getattr(own, "attention", 1.0))
            memory = exemplar_judgment(study, unit, probe, rates / study.cue_unit)
            part.append((1 - own.alpha) * spec.scaling.judgments(memory))
        alpha = parameters.alpha[members].mean()
        slopes = np.linalg.lstsq(spec.scaling.cues(study.pattern_cues[patterns]), part)[0]
        slopes = (1 - alpha) * pooled if variant.attention == "tied" else slopes
        mean[:, members] = (mean[:, members] - slopes[:, None]) / alpha
    return mean, 1 / parameters.alpha.mean()


def log_joint(spec, blocks, parameters, shifts):
    """Of the data and the people's values, given the group's. `shifts` are the person effects."""
    study, latent = spec.study, latent_values(spec, parameters)
    total = trial_log_likelihood(spec, spec.scaling.floor, parameters).sum()
    for family in spec.variant.parameters:
        name = family.name
        mean, factor = group_means(spec, family, blocks, parameters)
        sd = np.atleast_1d(blocks[f"{name}_sd"])[:, None]
        if study.within:
            total += stats.norm.logpdf(shifts[name], 0, sd).sum()
            mean = mean + factor * shifts[name][:, study.unit_person]
            sd = np.atleast_1d(blocks[f"{name}_within_sd"])[:, None]
        total += stats.norm.logpdf(latent[name], mean, sd * factor).sum()
    return total
