"""The PyMC model against a plain SciPy one, and the model that is sampled against the PyMC model.

Graphs are evaluated in NumPy here, since compiling each variant would take minutes.
"""

from dataclasses import replace

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
import pytest
from scipy import special, stats

import bayes_judgment as bj
from bayes_judgment.inference.bayes import graphs
from bayes_judgment.inference.bayes.centring import tune_centring
from bayes_judgment.inference.bayes.space import Space
from bayes_judgment.judgment.array_math import probit_of_log_odds
from bayes_judgment.judgment.bayes import predictive
from bayes_judgment.judgment.bayes.judgments import judgment_batch
from bayes_judgment.judgment.bayes.normal_integral import NormalIntegral
from bayes_judgment.judgment.bayes.pymc_model import generative_model
from bayes_judgment.judgment.bayes.reduced import reduced_model
from bayes_judgment.judgment.parameters import ParameterValues
from tests.judgment.bayes import plain

IN_NUMPY = pytensor.compile.Mode("py", "merge")
ENDS = (30, 65)
VARIANTS = {
    "blend": {},
    "rule": {"process": "rule"},
    "exemplar": {"process": "exemplar"},
    "mixture": {"process": "mixture"},
    "student": {"noise": "student", "weights": "1"},
    "censored": {"scale": ENDS},
    "recall": {"recall": True},
    "free": {"attention": "free"},
    "tied": {"attention": "tied"},
    "exemplar, free": {"process": "exemplar", "attention": "free"},
    "exemplar, tied": {"process": "exemplar", "attention": "tied"},
    "no limit": {"rule_limit": np.inf, "s_max": 1},
    "lognormal": {"noise": "lognormal", "scale": ENDS},
    "truncated": {"noise": "truncated", "scale": ENDS, "recall": True},
    "retrieval": {"retrieval": True, "distance": "euclidean", "cue_scale": "raw"},
    "euclidean, free": {"distance": "euclidean", "attention": "free", "process": "exemplar"},
    "euclidean, tied": {"distance": "euclidean", "attention": "tied", "process": "exemplar"},
    "euclidean blend, tied": {"distance": "euclidean", "attention": "tied"},
    "within": {"within": True},
    "own probes": {"own_probes": True},
    "own probes, free": {"own_probes": True, "attention": "free"},
    "everything": {
        "within": True,
        "process": "mixture",
        "noise": "student",
        "scale": ENDS,
        "recall": True,
        "retrieval": True,
        "attention": "free",
    },
}


INTEGRATED = ["blend", "no limit", "rule", "within", "own probes", "free", "own probes, free"]


def small_study(within=False, own_probes=False, **options):
    groups = "abcd" if own_probes else "ab"
    tasks = {name: bj.continuous_task(2, 3 + i, 6, random_seed=i) for i, name in enumerate(groups)}
    simulation = bj.simulate_judgments(
        tasks,
        people=1 if own_probes else 2,
        between={"group": list(groups)},
        within={"phase": ["x", "y"]} if within else None,
        recall=0.4,
        scale=options.get("scale"),
        random_seed=1,
    )
    spec = simulation.model(**options).specification
    assert (spec.grid.stimuli.probes.ndim == 3) == own_probes
    return spec


def with_perfect_responders(**options):
    truth = {"alpha": [1, 0, 0.5, 0.5] * 2, "s": [0, 0, 0.2, 0.2] * 2, "sigma": [0, 0, 5, 5] * 2}
    simulation = bj.simulate_judgments(people=4, between={"g": ["a", "b"]}, random_seed=1, **truth)
    spec = simulation.model(**options).specification
    assert spec.perfect.labels == ["rule", "exemplar", "", ""] * 2
    return spec


def scattered(model, count, seed=0):
    """Draws of the free variables, near the sampler's start."""
    space = Space(model)
    return space.values(
        space.centre + np.random.default_rng(seed).uniform(-0.7, 0.7, (count, space.size))
    )


def log_joint(model, values):
    """Of each draw, on the variables' own scales."""
    terms = [pm.logp(x, x) for x in model.free_RVs] + model.potentials
    terms += [pm.logp(x, model.rvs_to_values[x]) for x in model.observed_RVs]
    batch = graphs.Batch(model.free_RVs, [sum(term.sum() for term in terms)])
    return batch(*(values[x.name] for x in model.free_RVs))[0]


def people(spec, model, values):
    named = {name: model[name] for name in spec.reported}
    drawn = graphs.evaluate(model, named, {name: each[None] for name, each in values.items()})
    return predictive.unit_values(spec, graphs.labelled_draws(model, drawn))


def completed(spec, one):
    """One draw, with the values that make a module alone a blend."""
    units = len(spec.study.units)
    unused = {"alpha": float(spec.process.name == "rule"), "s": 0.2, "w0": 0.0}
    filled = {name: np.full(units, value) for name, value in unused.items()}
    return ParameterValues(**filled, w=np.zeros((units, len(spec.study.cues)))).replace(**vars(one))


def plain_log_joint(spec, draw, one):
    study, shifts = spec.study, {}
    for each in spec.variant.parameters if study.within else []:
        mean = plain.trend(spec, each, draw)
        usual = [
            mean[:, study.unit_person == person].mean(axis=1) for person in range(len(study.ids))
        ]
        shifts[each.name] = (draw[f"{each.name}_person"].reshape(len(usual), -1) - usual).T
    top = sum(
        x.distribution.logpdf(draw[name]).sum() for name, x in spec.priors.items() if name in draw
    )
    # The model's variable is the slope, which is α times the weights and a bit.
    bit = 1 if spec.variant.attention == "tied" else 1e-4
    stretch = (
        np.log(one.alpha + bit).sum() * (len(study.cues) + 1) * (spec.process.name == "rulexj")
    )
    return top + plain.log_joint(spec, draw, one, shifts) - stretch


@pytest.mark.parametrize("name", VARIANTS)
def test_the_density_and_each_log_likelihood_equal_the_plain_model(name):
    spec = small_study(**VARIANTS[name])
    model = generative_model(spec)
    values = scattered(model, 2)
    found, units = log_joint(model, values), people(spec, model, values)
    scores = judgment_batch(spec, units, scores=True)(*vars(units).values())[0]
    for row in range(2):
        draw, one = {name: each[row] for name, each in values.items()}, completed(spec, units[row])
        assert found[row] == pytest.approx(plain_log_joint(spec, draw, one), abs=1e-4)
        assert scores[row] == pytest.approx(
            plain.trial_log_likelihood(spec, spec.scaling.floor, one)
        )


SAMPLED = [name for name in VARIANTS if name not in INTEGRATED]


@pytest.mark.parametrize("name", [*SAMPLED, "perfect"])
def test_the_shortcuts_keep_the_density(name):
    is_perfect = name == "perfect"
    spec = with_perfect_responders(noise="student") if is_perfect else small_study(**VARIANTS[name])
    model = generative_model(spec)
    values = scattered(model, 2)
    assert log_joint(reduced_model(spec), values) == pytest.approx(log_joint(model, values))


@pytest.mark.parametrize("name", [*INTEGRATED, "perfect"])
def test_integrating_the_weights_out_and_drawing_them_afterwards_changes_nothing(name):
    """The full density is quadratic in the slopes, so its differences give its integral."""
    spec = with_perfect_responders() if name == "perfect" else small_study(**VARIANTS[name])
    full, reduced = generative_model(spec), reduced_model(spec)
    point = {name: each[0] for name, each in scattered(full, 1).items()}
    size, step = point["slopes"].size, 0.1

    def repeated(count):
        return {name: np.repeat(each[None], count, axis=0) for name, each in point.items()}

    def at(offsets):
        slopes = point["slopes"] + step * offsets.reshape(-1, *point["slopes"].shape)
        return log_joint(full, repeated(len(slopes)) | {"slopes": slopes})

    eye = np.eye(size)
    middle, up, down = at(0 * eye[:1])[0], at(eye), at(-eye)
    precision = (up + up[:, None] - middle - at(eye + eye[:, None]).reshape(size, size)) / step**2
    slope = (up - down) / (2 * step)
    shift = np.linalg.solve(precision, slope)
    integral = middle + slope @ shift / 2 - np.linalg.slogdet(precision / (2 * np.pi))[1] / 2
    assert log_joint(reduced, repeated(1))[0] == pytest.approx(integral, abs=1e-3)

    many = [repeated(2000)[x.name] for x in reduced.free_RVs]
    drawn = graphs.Batch(reduced.free_RVs, [reduced["slopes"]])(*many, rng=np.random.default_rng(0))
    whitened = ((drawn[0] - point["slopes"]).reshape(-1, size) - shift) @ np.linalg.cholesky(
        precision
    )
    assert np.abs(whitened.mean(axis=0)).max() < 0.09
    assert np.abs(np.cov(whitened.T) - eye).max() < 0.13


@pytest.mark.parametrize("name", ["blend", "tied", "everything", "perfect"])
def test_the_samplers_coordinates_keep_pymcs_density_and_have_a_right_gradient(name):
    spec = with_perfect_responders() if name == "perfect" else small_study(**VARIANTS[name])
    model = reduced_model(spec)
    tune_centring(model, scattered(model, 20))
    space = Space(model)
    inputs, logp = list(space.inputs.values()), space.log_density()
    function = pytensor.function(inputs, [logp, *pt.grad(logp, inputs)], mode=IN_NUMPY)
    rng = np.random.default_rng(0)
    position = space.centre + rng.uniform(-0.5, 0.5, space.size)
    with np.errstate(all="ignore"):
        value, *slopes = function(*space.split(position).values())
        for direction in rng.normal(size=(3, space.size)):
            up, down = (
                function(*space.split(position + h * direction).values())[0] for h in (1e-6, -1e-6)
            )
            gradient = np.concatenate([np.ravel(each) for each in slopes])
            assert gradient @ direction == pytest.approx((up - down) / 2e-6, rel=1e-4)
        pymcs = pytensor.function(model.value_vars, model.logp(sum=False), mode=IN_NUMPY)
        assert sum(map(np.sum, pymcs(*space.split(position).values()))) == pytest.approx(value)
    assert space.positions(space.values(position[None]))[0] == pytest.approx(position)


def test_the_normal_integral_equals_numpys_linear_algebra():
    rng = np.random.default_rng(0)
    cues, (scale, pull) = rng.normal(size=(3, 2, 4)), rng.random((2, 3, 4))  # too few to pin down
    gram = cues.mT @ cues
    inverse = np.linalg.inv(np.eye(4) + scale[:, None] * gram * scale[..., None])
    mean = np.einsum("pij,pj->pi", inverse, pull)
    found = NormalIntegral.kernel(np.moveaxis(gram, 0, -1).copy(), scale, pull)
    assert found[0] == pytest.approx(
        (mean * pull).sum(axis=1) / 2 + np.log(np.linalg.det(inverse)) / 2
    )
    assert found[1] == pytest.approx(mean)
    assert found[2] == pytest.approx(inverse.diagonal(axis1=1, axis2=2))


def test_perfect_responders_have_the_documented_priors():
    spec = with_perfect_responders()
    prior = graphs.pooled(
        graphs.prior_draws(generative_model(spec), 2000, np.random.default_rng(0))
    )
    u = np.abs(stats.norm.rvs(size=20_000, random_state=1))
    standard_w = prior["w"][:, 0, 0] * spec.scaling.cue_spread[0] / spec.scaling.spread
    pairs = [
        (prior["alpha"][:, 0], 1 / (1 + u**2)),
        (prior["alpha"][:, 1], u**2 / (1 + u**2)),
        (prior["s"][:, 0], stats.uniform(0, 0.5).cdf),
        (prior["s"][:, 1], 0.5 * u**2 / (1 + u**2)),
        (prior["sigma"][:, 0], 2 * u / np.sqrt(12)),
        (standard_w, stats.norm(spec.scaling.pooled_weights[1]).cdf),
    ]
    assert min(stats.kstest(*pair).pvalue for pair in pairs) > 0.001


def test_alphas_formula_gives_the_mean_of_perfect_responders_and_the_others_together():
    model = generative_model(with_perfect_responders())
    values = {"perfect_intercept": [0.2, -0.4], "perfect_difference": [[0.6], [0.0]]}
    values |= {"alpha_intercept": 0.3, "alpha_difference": [0.8], "alpha_sd": 0.7}
    values = {name: np.array([[each]]) for name, each in values.items()}
    wanted = {"who": model["who_is_perfect"], "mean": model["alpha_mean"]}
    wanted["latent"] = model["alpha_latent"].owner.inputs[-2]
    found = {name: x[0, 0] for name, x in graphs.evaluate(model, wanted, values).items()}
    mean = special.ndtr([-0.1, 0.7])
    rule, exemplar = mean * special.ndtr([-0.1, 0.5]), (1 - mean) * special.ndtr(-0.4)
    rest = 1 - rule - exemplar
    assert found["who"] == pytest.approx(np.log(rule * exemplar * rest**2).sum())
    others = special.ndtr(found["latent"][[2, 6]] / np.hypot(1, 0.7))
    assert rule + rest * others == pytest.approx(mean)
    assert found["mean"] == pytest.approx(mean)


def test_the_probit_of_log_odds_equals_scipys():
    z = np.linspace(-8, 8, 161)
    log_odds = special.log_ndtr(z) - special.log_ndtr(-z)
    assert probit_of_log_odds(log_odds) == pytest.approx(z, abs=1e-5)


@pytest.mark.parametrize("name", ["censored", "lognormal", "truncated", "everything"])
def test_a_new_unit_shifts_every_log_likelihood_alike(name):
    options = {key: value for key, value in VARIANTS[name].items() if key != "within"}
    simulation = bj.simulate_judgments(people=2, scale=ENDS, recall=0.4, random_seed=1)
    scores = []
    for unit in (1, 0.01):
        trials = simulation.trials.assign(judgment=unit * simulation.trials.judgment)
        trials["criterion"] *= unit
        exemplars = simulation.exemplars.assign(criterion=unit * simulation.exemplars.criterion)
        changed = replace(simulation, trials=trials, exemplars=exemplars)
        spec = changed.model(**options | {"scale": unit * np.array(ENDS)}).specification
        model = generative_model(spec, observed=False)
        one = people(spec, model, scattered(model, 1))
        scores.append(judgment_batch(spec, one, scores=True)(*vars(one).values())[0])
    assert scores[1] - scores[0] == pytest.approx(np.log(100))


@pytest.mark.parametrize(
    "name",
    ["blend", "mixture", "student", "censored", "recall", "everything"]
    + ["lognormal", "truncated", "retrieval"],
)
def test_predictive_draws_hit_each_judgment_as_often_as_the_likelihood_says(name):
    spec, count = small_study(**VARIANTS[name]), 20_000
    model = generative_model(spec)
    one = people(spec, model, scattered(model, 1))
    one = one.replace(sigma=np.full_like(one.sigma, 0.2 if name == "lognormal" else 8.0))
    draw = judgment_batch(spec, one, scores=False)
    simulated = draw(*vars(one[[0] * count]).values(), rng=np.random.default_rng(0))[0]
    chance = np.exp(judgment_batch(spec, one, scores=True)(*vars(one).values())[0][0])
    hits = (simulated == spec.study.trial_judgment).mean(axis=0)
    assert hits == pytest.approx(chance * spec.study.step, abs=0.012, rel=0.04)


def test_prior_draws_follow_the_priors():
    spec = small_study(process="mixture")
    prior = graphs.pooled(
        graphs.prior_draws(generative_model(spec), 3000, np.random.default_rng(0))
    )
    slope = prior["w"][:, 0, 0] * spec.scaling.cue_spread[0] / spec.scaling.spread
    z = stats.norm.rvs(size=(4, 50_000), random_state=1)
    deviation = z[0] + 0.5 * z[1] / 2 + np.exp(-2.7 + 1.25 * z[2]) * z[3]
    assert stats.kstest(slope, spec.scaling.pooled_weights[1] + deviation).pvalue > 0.001
    # A person's α averages to the population mean that is reported for their condition.
    gap = prior["alpha"][:, 0] - prior["alpha_mean"][:, 0]
    assert np.polyfit(prior["alpha_mean"][:, 0], gap, 1) == pytest.approx([0, 0], abs=0.03)
