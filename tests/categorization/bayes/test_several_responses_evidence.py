"""The Bayesian likelihood of three or more responses, against plain sums."""

from itertools import combinations, permutations, product

import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import beta, norm

import bayes_judgment as bj
from bayes_judgment.categorization.bayes.admission import dividing
from bayes_judgment.categorization.bayes.evidence import Evidence, by_strategy
from bayes_judgment.categorization.bayes.observer import Observer
from bayes_judgment.categorization.strategies import built_in
from bayes_judgment.switching.bayes.integration import integrate
from bayes_judgment.switching.bayes.person import Person
from bayes_judgment.switching.bayes.rates import Rates
from bayes_judgment.switching.bayes.recursion import Trellis, forward_pass
from bayes_judgment.switching.bayes.structure import Structure
from tests.categorization.helpers import COLUMNS, simulated

MEANS = [(30, 30), (70, 30), (30, 70), (70, 70), (50, 50), (10, 50)]


def study_of(count, trials, strategies=None, stage="mdc", model=bj.IDBM, seed=0):
    stages = [bj.Stage(stage, parameters={"sigma": 6})]
    data = simulated(stages, trials=trials, categories=MEANS[:count], lapse=0.1, seed=seed)
    settings = {"labels": list("ABCDEF"[:count]), "category": "category", "strategies": strategies}
    return model(data, **COLUMNS, **settings).study_for("bayes")


def plain_chances(study, evidence, place, trial):
    """Of a trial's response at each of a strategy's nodes, from the strategy's own equation."""
    session, strategy, nodes = study.sessions[0], study.strategies[place], evidence.nodes[place]
    rows = nodes.family.at(nodes.rows.astype(float), trial)
    view = strategy.view(session.stimuli[[trial]], session.scale())
    own = strategy.probability(rows[:, :-1], view)[:, 0, session.responses[trial]]
    return rows[:, -1] / study.response_count + (1 - rows[:, -1]) * own


@pytest.mark.parametrize(("count", "drift"), [(3, True), (4, False), (4, True), (6, True)])
def test_fast_likelihoods_equal_the_strategies_own(count, drift):
    known = built_in(2, count)
    study = study_of(count, 40, list(known))
    evidence = Structure(study, drift=drift).evidence(0, np.random.default_rng(0), 0.25)
    table = evidence.table()
    for place, trial in product(range(len(known)), (0, 17, 39)):
        found = table.emission[table.row[trial], table.offsets[place] : table.offsets[place + 1]]
        expected = plain_chances(study, evidence, place, trial)
        np.testing.assert_allclose(found, expected, atol=1e-3, err_msg=study.strategy_names[place])


@pytest.mark.parametrize("count", [3, 4])
def test_the_likelihood_equals_enumeration_of_every_sequence_and_switch_trial(count):
    trials, rng = 5, np.random.default_rng(count)
    study = study_of(count, trials, ["biased_guess", "partial_x", "conjunction", "mdc"])
    structure = Structure(study)
    evidence, period = structure.evidence(0, rng, 0.25), structure.periods.of_trials[0]
    hazard = rng.uniform(0, 0.2, (6, 4, 4)) * structure.allowed
    rates = Rates(rng.dirichlet(np.ones(4)), hazard, rng.dirichlet(np.ones(6)))
    person = Person(evidence, period)
    person.refine(rates)
    binned = person.binned(rates, trials - 1)

    chances = [[plain_chances(study, evidence, k, t) for t in range(trials)] for k in range(4)]
    weights = [x.weight * np.append(rates.course, 1)[x.course] for x in evidence.nodes]
    total = 0.0
    for cuts in (each for size in range(trials) for each in combinations(range(1, trials), size)):
        spans = list(zip([0, *cuts], [*cuts, trials], strict=True))
        of_span = [
            [
                np.prod(chances[k][a:b], axis=0)
                @ weights[k]
                * rates.stay[period[a + 1 : b], k].prod()
                for k in range(4)
            ]
            for a, b in spans
        ]
        for used in product(range(4), repeat=len(spans)):
            switches = hazard[period[list(cuts)], used[:-1], used[1:]]
            own = np.prod([each[k] for each, k in zip(of_span, used, strict=True)])
            total += rates.first[used[0]] * switches.prod() * own
    whole = evidence.table()

    trellis = Trellis(whole, evidence.course, period, np.ones((1, len(whole.weight)), np.float32))
    assert forward_pass(trellis.under(rates)).log_likelihood == pytest.approx(
        np.log(total), abs=1e-3
    )
    assert binned.log_likelihood == pytest.approx(np.log(total), abs=0.1)  # from fewer nodes


def test_a_bound_that_is_used_briefly_amid_another_is_found():
    stages = [bj.Stage("partial_x"), bj.Stage("mdc", 301), bj.Stage("partial_x", 371)]
    data = simulated(stages, trials=600, categories="diamond", lapse=0.1, seed=1)
    structure = Structure(bj.IDBM(data, **COLUMNS, category="category").study_for("bayes"))
    hazard = np.full((6, 8, 8), 0.0006) * structure.allowed
    rates = Rates(np.full(8, 1 / 8), hazard, np.full(6, 1 / 6))
    evidence = structure.evidence(0, np.random.default_rng(0))
    trellis, use, _ = integrate(evidence, structure.periods.of_trials[0], rates)
    segments = np.add.reduceat(use, trellis.nodes.offsets[:-1])
    assert segments[structure.study.strategy_names.index("mdc")] == pytest.approx(1, abs=0.1)


def test_too_many_parameters_to_integrate_over_are_refused():
    data = simulated("mdc", categories=MEANS)
    extra = dict(zip("uvw", np.random.default_rng(0).random((3, len(data))), strict=True))
    model = bj.DBM(
        data.assign(**extra), **COLUMNS | {"dimensions": list("xyuvw")}, category="category"
    )
    with pytest.raises(bj.DataError, match="mdc has 30 parameters"):
        model.fit(progressbar=False)


def test_a_conjunction_s_evidence_is_the_integral_over_its_documented_prior():
    study = study_of(4, 40, ["guess", "conjunction"], "conjunction", bj.DBM)
    session = study.sessions[0]
    evidence = Evidence(Observer.of(study, 0), np.random.default_rng(0), 1, dividing)
    table, log_mass, _ = evidence.integrate_whole()

    stimuli = session.scale().apply(session.stimuli)
    spread, quantiles = stimuli.std(axis=0), (np.arange(16) + 0.5) / 16
    criteria = stimuli.mean(axis=0) + spread * np.linspace(-2.4, 2.4, 49)[:, None]
    prior = np.log(norm.pdf(np.linspace(-2.4, 2.4, 49), scale=0.6) * 0.1)
    sigma = np.sqrt(spread.prod()) * 0.03 ** (1 - quantiles)
    lapse = 0.6 * beta.ppf(quantiles, 0.33, 1)[:, None, None, None, None]
    above = norm.cdf((stimuli - criteria[:, None]) / sigma[:, None, None, None])
    terms = []
    for corners in permutations(product((0, 1), repeat=2)):
        sides = np.array(corners)[session.responses]
        if (sides == (stimuli > 50)).all(axis=1).mean() > 0.6:  # the others have no mass
            x, y = np.moveaxis(np.where(sides, above, 1 - above), -1, 0)
            chances = lapse / 4 + (1 - lapse) * x[:, :, None] * y[:, None]
            terms.append(logsumexp(np.log(chances).sum(axis=-1) + prior[:, None] + prior))
    expected = [-40 * np.log(4), logsumexp(terms) - np.log(24 * 16 * 16)]
    np.testing.assert_allclose(by_strategy(log_mass, table.offsets), expected, atol=0.1)


@pytest.mark.parametrize("name", ["1dx", "partial_y", "two_step", "mdc"])
def test_climbing_to_the_peaks_gives_what_many_draws_from_the_prior_do(name):
    study = study_of(4, 14, [name], name, bj.DBM)
    observer, rng = Observer.of(study, 0), np.random.default_rng(1)
    table, log_mass, _ = Evidence(observer, rng, 1, dividing).integrate_whole()
    family, count = observer.families[0], 200_000
    rows = family.rows(rng.normal(size=(count, family.size)), family.draw_layouts(count, rng))
    plain = observer.emission([rows])[observer.row].astype(float).prod(axis=0)
    error = plain.std() / plain.mean() / count**0.5
    assert logsumexp(log_mass) == pytest.approx(np.log(plain.mean()), abs=0.1 + 3 * error)
