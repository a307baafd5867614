"""The compiled density against the plain one, and its gradient against finite differences."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import bayes_judgment as bj
from bayes_judgment.rulexj.bayes import draws, priors, tuning
from bayes_judgment.rulexj.bayes.kernel import general
from bayes_judgment.rulexj.bayes.layout import Layout
from bayes_judgment.rulexj.bayes.predictive import Observation
from tests.rulexj.bayes import plain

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
    "within": {"within": True},
    "everything": {
        "within": True,
        "process": "mixture",
        "noise": "student",
        "scale": ENDS,
        "recall": True,
        "attention": "free",
    },
}


def small_layout(within=False, **options):
    tasks = {name: bj.continuous_task(2, 3 + i, 6, random_seed=i) for i, name in enumerate("ab")}
    simulation = bj.simulate_judgments(
        tasks,
        people=2,
        between={"group": ["a", "b"]},
        within={"phase": ["x", "y"]} if within else None,
        recall=0.4,
        scale=options.get("scale"),
        random_seed=1,
    )
    return Layout.of(simulation.model(**options))


def scattered(target, count, seed=0):
    offsets = np.random.default_rng(seed).uniform(-0.7, 0.7, (count, target.size))
    return target.constrain(target.centre + offsets)


def tuned(layout):
    """Arbitrary coordinates: the density must be right in any."""
    target = tuning.retune(layout, layout.target, scattered(layout.target, 20))
    assert target.data.hierarchy.units.precision.any()
    return target


def value(target, theta):
    return target.kernel(theta, np.zeros(len(theta)), target.data)


def parameters_at(layout, target, rows, seed=0):
    reported = draws.reported(layout, target, rows[None], np.random.default_rng(seed))
    return draws.unit_parameters(layout.model.study, layout.model.variant, reported)


def assert_gradient(target, theta):
    gradient, steps = np.zeros(len(theta)), 1e-6 * np.eye(len(theta))
    target.kernel(theta, gradient, target.data)
    numeric = [(value(target, theta + step) - value(target, theta - step)) / 2e-6 for step in steps]
    assert gradient == pytest.approx(numeric, rel=1e-4, abs=1e-3)


@pytest.mark.parametrize("name", VARIANTS)
def test_gradient_equals_finite_differences(name):
    target = tuned(small_layout(**VARIANTS[name]))
    assert_gradient(target, scattered(target, 1, seed=1)[0])


@pytest.mark.parametrize("noise", ["normal", "student"])
def test_gradient_with_perfect_responders(noise):
    truth = {"alpha": [1, 0, 0.5, 0.5] * 2, "s": [0, 0, 0.2, 0.2] * 2, "sigma": [0, 0, 5, 5] * 2}
    simulation = bj.simulate_judgments(people=4, between={"g": ["a", "b"]}, random_seed=1, **truth)
    layout = Layout.of(simulation.model(noise=noise))
    assert layout.perfect.labels == ["rule", "exemplar", "", ""] * 2
    target = tuned(layout)
    assert_gradient(target, scattered(target, 1, seed=1)[0])


class Unintegrated(Layout):
    integrates_weights = False


def sampling_weights(layout):
    return Unintegrated(layout.model, layout.scaling, layout.perfect)


def plain_density_in_raw_coordinates(layout, target, theta):
    study = layout.model.study
    raw = np.concatenate([np.r_[place] for name, place in target.slices.items() if "raw" in name])
    first_units = np.searchsorted(study.unit_person, range(len(study.ids)))
    nudges = 1e-6 * np.eye(len(theta))[raw]
    rows = np.vstack([theta, theta + nudges, theta - nudges])
    parameters, flat, shifts = parameters_at(layout, target, rows), [], []
    for i, row in enumerate(rows):
        shift = general.unit_values(row, np.zeros((0, 0)), target.data)[1][:, first_units]
        shifts.append({f.name: shift[layout.layers(f)] for f in layout.families if study.within})
        parts = [*plain.latent_values(layout, parameters[i]).values(), *shifts[-1].values()]
        flat.append(np.concatenate([part.ravel() for part in parts]))
    up, down = np.split(np.array(flat[1:]), 2)
    joint = plain.log_joint(layout, target.split(theta), parameters[0], shifts[0])
    return joint + np.linalg.slogdet((up - down) / 2e-6)[1] - stats.norm.logpdf(theta[raw]).sum()


def assert_plain_density(layout, target):
    first, second = (
        value(target, theta) - plain_density_in_raw_coordinates(layout, target, theta)
        for theta in scattered(target, 2, seed=2)
    )
    assert first == pytest.approx(second, abs=1e-3)


@pytest.mark.parametrize("name", VARIANTS)
def test_density_equals_the_plain_model_up_to_a_constant(name):
    layout = sampling_weights(small_layout(**VARIANTS[name]))
    assert_plain_density(layout, tuned(layout))


def test_binary_cues_share_their_distances_and_keep_the_plain_density():
    layout = sampling_weights(Layout.of(bj.simulate_judgments(people=3, random_seed=1).model()))
    target = tuned(layout)
    assert len(target.data.memory.distance) == 1 < len(small_layout().target.data.memory.distance)
    assert_plain_density(layout, target)


@pytest.mark.parametrize("name", ["blend", "rule", "exemplar", "within"])
def test_integrating_the_weights_out_changes_nothing(name):
    """Whitened weights are exactly standard normal here, so the kernel cannot depend on them."""
    layout = small_layout(**VARIANTS[name])
    full, gaps = sampling_weights(layout), []
    for theta in scattered(full.target, 3):
        blocks = full.target.split(theta)
        shared = np.concatenate([blocks[block].ravel() for block in layout.target.shapes])
        gaps.append(value(full.target, theta) - value(layout.target, shared))
    assert gaps == pytest.approx([gaps[0]] * 3)


@pytest.mark.parametrize("name", VARIANTS)
def test_log_likelihood_equals_the_plain_model(name):
    layout = small_layout(**VARIANTS[name])
    model, floor = layout.model, layout.scaling.floor
    parameters = parameters_at(layout, layout.target, scattered(layout.target, 1))
    observation = Observation(model.study, model.variant, floor)
    found = observation.log_likelihood(parameters, observation.modules(parameters))[0]
    assert found == pytest.approx(plain.trial_log_likelihood(model, floor, parameters[0]))


@pytest.mark.parametrize(
    "name", ["blend", "mixture", "student", "censored", "recall", "everything"]
)
def test_predictive_draws_hit_each_judgment_as_often_as_the_likelihood_says(name):
    layout, count = small_layout(**VARIANTS[name]), 20_000
    study, variant = layout.model.study, layout.model.variant
    one = parameters_at(layout, layout.target, scattered(layout.target, 1))
    one = replace(one, sigma=np.full_like(one.sigma, 8.0))
    observation = Observation(study, variant, layout.scaling.floor)
    modules = [np.repeat(module, count, axis=0) for module in observation.modules(one)]
    simulated = observation.simulate(one[[0] * count], modules, np.random.default_rng(0))
    chance = np.exp(observation.log_likelihood(one, observation.modules(one))[0]) * study.step
    hits = (simulated == study.trial_judgment).mean(axis=0)
    assert hits == pytest.approx(chance, abs=0.012, rel=0.04)


def test_prior_draws_follow_the_priors():
    layout = small_layout(process="mixture")
    target, rng = tuning.uninformed(layout), np.random.default_rng(0)
    prior = draws.reported(layout, target, target.prior_draws(3000, rng)[None], rng)
    parameters = draws.unit_parameters(layout.model.study, layout.model.variant, prior)
    slope = parameters.w[:, 0, 0] * layout.scaling.cue_spread[0] / layout.scaling.spread
    variance = 1 + priors.WEIGHTS.effect**2 / 4 + priors.WEIGHTS.sd.distribution.moment(2)
    assert slope.var() == pytest.approx(variance, rel=0.1)
    # A person's α averages to the population mean that is reported for their condition.
    gap = parameters.alpha[:, 0] - prior["alpha_mean"][0, :, 0].to_numpy()
    assert np.polyfit(prior["alpha_mean"][0, :, 0], gap, 1) == pytest.approx([0, 0], abs=0.03)
