"""The hierarchical model's joint density, written straight from its description with SciPy."""

import numpy as np
from scipy import linalg, special, stats


def retrieval_chances(study, unit, probe, own, attention):
    order = 2 if study.metric.distance == "euclidean" else 1
    apart = study.exemplar_sets[study.unit_set[unit]].cues - probe
    if attention == "tied":
        similarity = np.exp(-np.linalg.norm(apart * own.w, order, axis=1))
    else:
        stretch = getattr(own, "attention", 1.0) ** (1 / order) / study.cue_unit
        similarity = own.s ** np.linalg.norm(apart * stretch, order, axis=1)
    return similarity / similarity.sum()


def exemplar_judgment(study, unit, probe, own, attention):
    learned = study.exemplar_sets[study.unit_set[unit]]
    return retrieval_chances(study, unit, probe, own, attention) @ learned.criterion


def judgment_likelihood(model, floor, judgment, rule, memory, trained, retrievable, own):
    """Of one judgment, in the user's units. `retrievable` pairs chances with criterion values."""
    variant, step = model.variant, model.study.step
    low, high = variant.scale or (-np.inf, np.inf)

    def of(law):
        if variant.noise_name != "truncated" and judgment <= low:
            return law.cdf(low + step / 2) / step
        if variant.noise_name != "truncated" and judgment >= high:
            return law.sf(high - step / 2) / step
        return law.pdf(judgment)

    def around(mean):
        scale = np.hypot(own.sigma, floor)
        if variant.noise_name == "lognormal":
            least = np.quantile(model.study.trial_judgment, 0.05) / 5
            median = (mean + np.hypot(mean, 2 * least)) / 2
            return of(stats.lognorm(np.hypot(own.sigma, floor / median), scale=median))
        law = (
            stats.t(4, mean, scale) if variant.noise_name == "student" else stats.norm(mean, scale)
        )
        if variant.noise_name == "truncated":
            ends = (np.array([low - step / 2, high + step / 2]) - mean) / scale
            law = stats.truncnorm(*ends, mean, scale)
        return of(law)

    def exactly(criterion):
        return of(
            stats.uniform(np.round(np.clip(criterion, low, high) / step) * step - step / 2, step)
        )

    if variant.process.name == "mixture":
        value = own.alpha * around(rule) + (1 - own.alpha) * around(memory)
    else:
        value = around(own.alpha * rule + (1 - own.alpha) * memory)
    if variant.retrieval:
        retrieved = sum(chance * exactly(criterion) for chance, criterion in retrievable)
        value = own.retrieval * retrieved + (1 - own.retrieval) * value
    if variant.recall and not np.isnan(trained):
        value = own.recall * exactly(trained) + (1 - own.recall) * value
    return value


def trial_log_likelihood(model, floor, parameters):
    """Per trial, for one draw's values."""
    study, values = model.study, []
    for judgment, pattern in zip(study.trial_judgment, study.trial_pattern, strict=True):
        unit, probe = study.pattern_unit[pattern], study.pattern_cues[pattern]
        own, criterion = parameters[unit], study.exemplar_sets[study.unit_set[unit]].criterion
        chances = retrieval_chances(study, unit, probe, own, model.variant.attention)
        modules = (own.w0 + probe @ own.w, chances @ criterion, study.pattern_trained[pattern])
        retrievable = list(zip(chances, criterion, strict=True))
        values.append(judgment_likelihood(model, floor, judgment, *modules, retrievable, own))
    return np.log(values)


def latent_values(spec, parameters):
    """Each family's normally distributed values, shaped (component, unit)."""
    scaling, found = spec.scaling, {}
    found["alpha"] = special.ndtri(parameters.alpha)[None]
    found["s"] = special.ndtri(parameters.s / spec.variant.s_max)[None]
    found["sigma"] = np.log(
        parameters.sigma / (1 if spec.variant.noise_name == "lognormal" else scaling.spread)
    )[None]
    level = parameters.w0 + parameters.w @ scaling.cue_centre - scaling.centre
    found["weights"] = np.vstack([level, (parameters.w * scaling.cue_spread).T]) / scaling.spread
    for name in {"recall", "retrieval"} & set(vars(parameters)):
        found[name] = special.ndtri(getattr(parameters, name))[None]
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
    if name in ("alpha", "s", "recall", "retrieval"):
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
            memory = exemplar_judgment(study, unit, probe, own, variant.attention)
            part.append((1 - own.alpha) * spec.scaling.judgments(memory))
        alpha = parameters.alpha[members].mean()
        slopes = np.linalg.lstsq(spec.scaling.cues(study.pattern_cues[patterns]), part)[0]
        slopes = (1 - alpha) * pooled if variant.attention == "tied" else slopes
        mean[:, members] = (mean[:, members] - slopes[:, None]) / alpha
    return mean, 1 / parameters.alpha.mean()


def rule_limit(spec, mean, sd):
    """The log of the soft limit, from each unit's mean weights and their SDs."""
    study, total = spec.study, 0
    cues = spec.scaling.cues(study.pattern_cues[study.trial_pattern])
    squares = (cues * mean.T[study.trial_unit]).sum(axis=1) ** 2 + cues**2 @ sd.ravel() ** 2
    by_unit = np.bincount(study.trial_unit, squares) / np.bincount(study.trial_unit)
    cells = study.designs["weights"].unit_cell
    for cell in np.unique(cells):
        distance = np.sqrt(by_unit[cells == cell].mean())
        total -= max(distance - spec.variant.rule_limit, 0) ** 2 / (2 * 0.25**2)
        total -= max(distance - spec.variant.rule_limit - 1, 0) ** 2 / (2 * 0.05**2)
    return total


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
        if name == "weights" and spec.process.name == "rulexj":
            total += rule_limit(spec, mean, sd * factor)
    return total
