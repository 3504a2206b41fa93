"""The error rates of picking a winner, by simulation."""

import numpy as np
import pytest

from ragbench.model import Row
from ragbench.pipeline.sweep_criterion import Criterion
from ragbench.pipeline.sweep_ranking import standings
from ragbench.stats.sample import sample_of
from ragbench.stats.selection import cross_fitted, tied_with_best


def outcomes(random, rates, cases, group_size=1):
    """Pass or fail for each setting and case. The cases of a group share their luck."""
    drawn = random.random((len(rates), cases // group_size)) < np.array(rates)[:, None]
    return np.repeat(drawn, group_size, axis=1).astype(float)


@pytest.mark.parametrize("group_size", [1, 5])
def test_the_cross_fitted_score_has_no_winners_curse(group_size):
    random, cases = np.random.default_rng(0), 200 * group_size
    sample = sample_of(np.zeros(cases), groups=np.arange(cases) // group_size)
    trials = [outcomes(random, [0.7] * 48, cases, group_size) for _ in range(400)]
    assert np.mean([scores.mean(axis=1).max() for scores in trials]) > 0.76
    assert np.mean([cross_fitted(scores, sample)[0] for scores in trials]) == pytest.approx(0.7, abs=0.005)


@pytest.mark.parametrize(("settings", "group_size"), [(2, 1), (48, 1), (12, 5)])
def test_the_true_best_is_seldom_dropped(settings, group_size):
    random, cases, dropped = np.random.default_rng(1), 150 * group_size, []
    sample = sample_of(np.zeros(cases), groups=np.arange(cases) // group_size)
    for _ in range(400):
        scores = outcomes(random, [0.701] + [0.7] * (settings - 1), cases, group_size)
        dropped.append(not tied_with_best(scores, int(scores.mean(axis=1).argmax()), sample)[0])
    assert np.mean(dropped) <= 0.05


def test_a_clear_winner_stands_alone_and_keeps_its_score():
    scores = outcomes(np.random.default_rng(2), [0.6, 0.9, 0.65], 300)
    sample = sample_of(scores[0])
    assert tied_with_best(scores, 1, sample) == [False, True, False]
    assert cross_fitted(scores, sample)[0] == pytest.approx(scores[1].mean())


def test_weights_count_and_one_group_cannot_be_cross_fitted():
    scores = np.array([[1.0, 0.0, 1.0, 0.0]])
    assert cross_fitted(scores, sample_of(scores[0], [3, 1, 3, 1]))[0] == pytest.approx(0.75)
    assert cross_fitted(scores, sample_of(scores[0], groups=["a"] * 4)) is None


@pytest.mark.parametrize("rates", [[0.7] * 8, np.linspace(0.6, 0.75, 8)])
def test_the_cross_fitted_interval_covers_the_winners_true_score(rates):
    random, cases, covered = np.random.default_rng(3), [Row(str(n)) for n in range(150)], []
    for _ in range(120):
        scores = [{str(n): value for n, value in enumerate(row)} for row in outcomes(random, rates, 150)]
        found = standings(scores, [0] * 8, cases, Criterion("recall@5", ""))
        covered.append(found.cross_fitted["low"] <= rates[found.order[0]] <= found.cross_fitted["high"])
    assert np.mean(covered) >= 0.91


def test_a_perfect_score_is_no_surer_for_being_cross_fitted():
    cases = [Row(str(n)) for n in range(36)]
    found = standings([{case.id: 1.0 for case in cases}] * 2, [0, 0], cases, Criterion("recall@5", ""))
    assert found.cross_fitted["low"] == pytest.approx(36 / (36 + 1.96**2), abs=1e-4)  # Wilson's bound


def test_the_cross_fitted_score_does_not_depend_on_the_order_of_the_settings():
    cases = [Row(str(n)) for n in range(30)]
    small = {case.id: 1.0 for case in cases}
    large = small | {"0": 0.0}
    for scores, windows in (([small, large], [1, 2]), ([large, small], [2, 1])):
        assert standings(scores, windows, cases, Criterion("recall@5", "")).cross_fitted["value"] == 1
