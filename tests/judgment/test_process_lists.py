"""Which process each person uses: the evidence, the frequencies, and least squares."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

import bayes_judgment as bj
from bayes_judgment.judgment.bayes.scaling import Scaling
from bayes_judgment.judgment.evidence.person import PersonEvidence
from bayes_judgment.judgment.evidence.sampled import SampledEvidence
from bayes_judgment.judgment.processes.base import Stimuli
from bayes_judgment.judgment.processes.mapping import mapping_judgments
from tests.judgment.helpers import CUES, plain_prediction
from tests.judgment.own_processes import Multiplicative, multiplicative_model
from tests.judgment.process_users import EXEMPLARS, SIX, mapped, process_users

FIVE = [name for name in SIX if name != "mixture"]


@pytest.mark.parametrize("name", SIX)
def test_the_evidence_is_the_mean_likelihood_of_draws_from_the_priors(name):
    model = process_users([name, "guess"], 1, sigma=12, repeats=1, process=SIX)
    study, rng, count = model.study, np.random.default_rng(0), 200_000
    scaling, probes, y = Scaling.of(study), study.pattern_cues[:16], study.trial_judgment[:16]
    person = PersonEvidence(study, scaling, model.priors_in_use(), 0.5, 0)
    sampled = SampledEvidence(model.specification, person, name).log_evidence(rng)[0]
    found = sampled if name == "mixture" else getattr(person, name)()
    assert sampled == pytest.approx(found, abs=0.2)

    learned, criterion = EXEMPLARS[CUES].to_numpy(), EXEMPLARS["criterion"].to_numpy()
    sd = np.array([0.5, 0.25, 0.25, 0.25, 0.25])
    ridge = np.vstack([scaling.cues(learned), np.diag(0.5 / sd)])
    taught = np.linalg.lstsq(ridge, np.append(scaling.judgments(criterion), np.zeros(5)))[0]
    alpha, s = rng.beta(4, 4, (count, 1)), rng.uniform(0, 0.5, (count, 1))
    weights = rng.normal(taught, sd / (alpha if name in ("blend", "mixture") else 1), (count, 5))
    rule = scaling.centre + scaling.spread * weights @ scaling.cues(probes).T
    at_distance = np.abs(probes[:, None] - learned).sum(axis=2) == np.arange(5)[:, None, None]
    memory = (
        s ** np.arange(5) @ (at_distance @ criterion) / (s ** np.arange(5) @ at_distance.sum(2))
    )
    noise = np.hypot(scaling.spread * rng.lognormal(-1, 1.5, (count, 1)), 12**-0.5)
    means = {"rule": rule, "exemplar": memory, "blend": alpha * rule + (1 - alpha) * memory}
    means |= {"guess": rng.normal(scaling.centre, scaling.spread / 2, (count, 1))}
    means |= {"mapping": mapped(probes)}
    if name == "mixture":
        density = alpha * stats.norm.pdf(y, rule, noise) + (1 - alpha) * stats.norm.pdf(
            y, memory, noise
        )
    else:
        density = stats.norm.pdf(y, means[name], noise)
    assert found == pytest.approx(np.log(density.prod(axis=1).mean()), abs=0.12)


@pytest.mark.parametrize("name", ["exemplar", "guess"])
def test_the_evidence_of_a_list_with_every_variant_is_a_plain_mean_over_the_priors(name):
    settings = {"attention": "free", "distance": "euclidean", "recall": True, "retrieval": True}
    settings |= {"noise": "truncated", "scale": (-9, 110), "process": SIX}
    spec = process_users([name], 2, sigma=8, repeats=1, **settings).specification
    person, rng = (
        PersonEvidence(spec.study, spec.scaling, spec.priors, 0.5, 0),
        np.random.default_rng(0),
    )
    found = SampledEvidence(spec, person, name).log_evidence(rng)[0]

    count, scaling, y = 40_000, spec.scaling, spec.study.trial_judgment
    criterion = EXEMPLARS["criterion"].to_numpy()
    squares = (spec.study.pattern_cues[:, None] - EXEMPLARS[CUES].to_numpy()) ** 2
    attention = 4 * special.softmax(rng.normal(0, 1.5 / np.sqrt(2), (count, 4)), axis=1)
    distance = np.sqrt(np.einsum("pec,dc->dpe", squares, attention))
    chances = special.softmax(np.log(rng.uniform(0, 0.5, (count, 1, 1))) * distance, axis=2)
    recall, retrieval = rng.random((2, count, 1))
    mean = chances @ criterion
    if name == "guess":
        mean, retrieval = rng.normal(scaling.centre, scaling.spread / 2, (count, 1)), 0
    noise = stats.norm(
        mean, np.hypot(scaling.spread * rng.lognormal(-1, 1.5, (count, 1)), 12**-0.5)
    )
    is_hit, is_trained = y[:, None] == criterion, squares.sum(axis=2) == 0
    density = (1 - retrieval) * noise.pdf(y) / (noise.cdf(110.5) - noise.cdf(-9.5))
    density += retrieval * (chances * is_hit).sum(axis=2)
    density += recall * ((is_trained & is_hit).any(axis=1) - is_trained.any(axis=1) * density)
    assert found == pytest.approx(np.log(density.prod(axis=1).mean()), abs=0.2)


def test_integrating_the_weights_under_free_attention_equals_sampling_them():
    found = []
    for scale in (None, (-500, 500)):  # ends that nobody reaches change nothing but the method
        spec = process_users(["blend"], 1, process=SIX, attention="free", scale=scale).specification
        person = PersonEvidence(spec.study, spec.scaling, spec.priors, 0.5, 0)
        found.append(SampledEvidence(spec, person, "blend").log_evidence(np.random.default_rng(0)))
    assert found[0][0] == pytest.approx(found[1][0], abs=0.25)


def test_quadrature_and_sampling_agree_on_a_very_precise_person():
    class Remembering(bj.Process):
        name, parameters = "remembering", [bj.Parameter("s", range=(0, 0.5))]

        def features(self, stimuli):
            apart = abs(stimuli.probes[..., None, :] - stimuli.exemplars).sum(axis=-1)
            return {"apart": apart, "criterion": stimuli.criterion}

        def expected(self, probe, person):
            similarity = person.s[..., None] ** probe.apart
            return (similarity * probe.criterion).sum(axis=-1) / similarity.sum(axis=-1)

    model = process_users(
        ["exemplar"], 1, sigma=0.3, repeats=20, process=["exemplar", Remembering()]
    )
    person = PersonEvidence(model.study, Scaling.of(model.study), model.priors_in_use(), 0.5, 0)
    evidence = SampledEvidence(model.specification, person, Remembering())
    sampled, error = evidence.log_evidence(np.random.default_rng(0))
    assert person.exemplar() == pytest.approx(sampled, abs=3 * error)


@pytest.mark.parametrize("name", ["rule", "blend"])
def test_the_pull_on_the_weights_prior_is_the_gradient_of_the_evidence(name):
    spec = process_users(["blend"] * 2, 1, process=SIX).specification
    steps = 0.01 * np.eye(5)

    def at(offset):
        return PersonEvidence(spec.study, spec.scaling, spec.priors, 0.5, 0, offset, 0.5)

    slopes = [(getattr(at(x), name)() - getattr(at(-x), name)()) / 0.02 for x in steps]
    assert at(0.0).pull_on_rule(name == "blend")[0] == pytest.approx(slopes, abs=0.02)


def test_the_mapping_model_signs_the_cues_and_goes_by_the_nearest_sums():
    exemplars = np.array([[0, 2], [1, 2], [0, 1], [0, 1.0], [2, 0]])
    probes = np.array([[0, 2], [1, 2], [1, 1], [2, 1], [3, 0.0]])
    stimuli = Stimuli.of(probes, exemplars, np.array([10, 20, 22, 60, 90.0]), np.ones(2))
    assert mapping_judgments(stimuli, np.vstack([probes, exemplars])).tolist() == [
        10,
        22,
        56,
        56,
        90,
    ]


@pytest.fixture(scope="module")
def truth():
    return np.array([*SIX, *SIX, *["rule"] * 12])


@pytest.fixture(scope="module")
def fit(truth):
    groups = np.repeat(["a", "b"], 12)
    model = process_users(truth, 2, sigma=1.5, group=groups, process=SIX, alpha="group")
    return model.fit(random_seed=1)


def test_people_get_their_true_process(truth, fit):
    assert fit.converged
    assert (fit.participants().model == truth).mean() >= 0.9
    assert fit.models().groupby("participant").probability.sum().tolist() == pytest.approx([1] * 24)
    rule = fit.effects().query("parameter == 'rule'").iloc[0]
    assert rule.contrast == "b - a" and rule.low > 0.2
    assert fit.hypothesis("a < b", "rule").bf_others[0] > 30


def test_frequencies_and_the_bayes_factor_equal_those_of_reweighted_prior_draws(fit):
    rng, evidence = np.random.default_rng(0), special.softmax(fit.log_evidence, axis=1)
    base, effect = rng.normal(size=(2, 400_000, 6))
    shares = [special.softmax(1.5 * base + side * effect, axis=1) for side in (-0.5, 0.5, 0)]
    weight = (shares[0] @ evidence[:12].T).prod(axis=1) * (shares[1] @ evidence[12:].T).prod(axis=1)
    null = (shares[2] @ evidence.T).prod(axis=1).mean()
    assert fit.terms().bf10[0] == pytest.approx(weight.mean() / null, rel=0.35)
    found = fit.conditions().query("group == 'b'")["mean"].to_numpy()
    assert found == pytest.approx(weight @ shares[1] / weight.sum(), abs=0.03)


def test_both_kinds_of_fit_are_saved_and_reported(fit, tmp_path):
    classical = multiplicative_model(process=[*FIVE, Multiplicative()]).fit_mle()
    assert (classical.participants().model == "multiplicative").mean() > 0.8
    for each in (fit, classical):
        loaded = bj.load(each.save(tmp_path / "fit.nc"), processes=[Multiplicative()])
        for name, table in each.tables().items():
            pd.testing.assert_frame_equal(loaded.tables()[name], table)
        assert "mapping model" in loaded.report(tmp_path / "report.html").read_text("utf-8")


def test_least_squares_compares_the_list():
    model = process_users(FIVE, 3, process=FIVE)
    table = model.fit_mle().models().set_index(["model", "participant"])
    study = model.study
    judgments = study.trial_judgment.reshape(5, -1)
    assert table.rss["guess"].to_numpy() == pytest.approx(64 * judgments.var(axis=1))
    by_mapping = mapped(study.pattern_cues[study.trial_pattern]).reshape(5, -1)
    assert table.rss["mapping"].to_numpy() == pytest.approx(
        ((judgments - by_mapping) ** 2).sum(axis=1)
    )
    papers = process_users(FIVE, 3).fit_mle().models().query("model == 'rulexj'")
    assert table.aic["blend"].tolist() == pytest.approx(papers.aic.tolist())


def test_the_mixtures_likelihood_is_the_highest_that_a_global_search_finds():
    model = process_users(["mixture", "blend"], 3, sigma=1.5, process=["blend", "mixture"])
    fit, study = model.fit_mle(), model.study
    assert fit.participants().model.tolist() == ["mixture", "blend"]
    probes, y = study.pattern_cues[study.trial_pattern][:64], study.trial_judgment[:64]
    learned = EXEMPLARS[CUES].to_numpy(), EXEMPLARS["criterion"].to_numpy()

    def nll(point):
        alpha, s, sigma, w0, *w = point
        means = [plain_prediction(probes, *learned, x, w0, np.array(w), s) for x in (1, 0)]
        return -np.log([alpha, 1 - alpha] @ stats.norm.pdf(y, means, sigma) + 1e-300).sum()

    box = [(0.01, 0.99), (1e-3, 0.5), (0.5, 10), *[(0, 40)] * 5]
    best = optimize.dual_annealing(nll, box, maxfun=3000, rng=0).fun
    assert fit.models().nll[1] == pytest.approx(best, abs=0.01)


def test_classification_rests_on_a_persons_own_judgments():
    truth = ["rule"] * 3 + ["exemplar"] * 3 + ["guess"] * 3
    found = process_users(truth, 1).fit_mle().classification(by="evidence")
    assert found.classified_as.tolist() == [*truth[:6], *["guessing"] * 3]
    noisy = (
        process_users(["blend"] * 9, 1, sigma=10, repeats=1).fit_mle().classification(by="evidence")
    )
    assert (noisy.classified_as == "undecided").sum() >= 6


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"process": ["rule"]}, "two or more"),
        ({"process": ["rule", "rule"]}, "named once"),
        ({"process": ["rule", "gues"]}, "Did you mean 'guess'"),
        ({"process": "mapping"}, "with others"),
        ({"process": SIX, "weights": "1"}, "`weights`"),
        ({"process": ["rule", "guess"], "attention": "free"}, "needs 'exemplar'"),
        ({"process": SIX, "priors": {"weights": "Cauchy(0, 1)"}}, "must be Normal"),
        ({"process": SIX, "noise": "student"}, "cannot honour noise"),
    ],
)
def test_what_cannot_be_honoured_is_refused(options, words):
    with pytest.raises(bj.DataError, match=words):
        process_users(["rule"] * 2, 1, **options).fit_mle()
