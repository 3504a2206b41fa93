"""How often the intervals hold the truth, in seeded simulations. `pytest -s` prints each figure."""

import os

import numpy as np
import pytest

from ragbench.stats.intervals import estimate, percentile
from ragbench.stats.paired import paired_delta, percentile_delta
from ragbench.stats.significance import benjamini_hochberg

TRIALS = int(os.environ.get("TRIALS", 300))


def assert_covers(truth, draw):
    random = np.random.default_rng(0)
    results = [draw(random) for _ in range(TRIALS)]
    coverage = np.mean([result["low"] <= truth <= result["high"] for result in results])
    print(f"covers {coverage:.1%}")
    assert coverage >= 0.91
    assert all(result["low"] < result["high"] for result in results)


@pytest.mark.parametrize(("truth", "n"), [(0.98, 20), (0.5, 20), (0.95, 150), (0.02, 50)])
def test_rates(truth, n):
    assert_covers(truth, lambda random: estimate(random.random(n) < truth))


@pytest.mark.parametrize(("a", "b", "n"), [(0.19, 0.01, 50), (0.95, 0.05, 50), (2, 2, 10), (0.3, 0.3, 200)])
def test_fractions(a, b, n):
    assert_covers(a / (a + b), lambda random: estimate(random.beta(a, b, n)))


def test_skewed_amounts():
    assert_covers(np.exp(0.5), lambda random: estimate(random.lognormal(size=30), bounded=False))


@pytest.mark.parametrize(("rank", "z", "n"), [(50, 0, 20), (95, 1.644854, 100), (99, 2.326348, 500)])
def test_percentiles(rank, z, n):
    assert_covers(np.exp(z), lambda random: percentile(random.lognormal(size=n), rank))


def test_percentile_deltas():
    def draw(random):
        return percentile_delta(random.lognormal(size=150), 2 * random.lognormal(size=150), 95)

    assert_covers(np.exp(1.644854), draw)


@pytest.mark.parametrize(("lose", "win", "n"), [(0.05, 0, 20), (0.03, 0.01, 150), (0.3, 0.1, 20)])
def test_paired_pass_fail(lose, win, n):
    def draw(random):
        moves = random.choice([-1, 1, 0], n, p=[lose, win, 1 - lose - win])
        return paired_delta(moves != 1, moves != -1)

    assert_covers(win - lose, draw)


@pytest.mark.parametrize(("moved", "n"), [(0.1, 20), (0.05, 100)])
def test_paired_fractions_of_which_few_move(moved, n):
    def draw(random):
        return paired_delta(np.ones(n), 1 - random.random(n) * (random.random(n) < moved))

    assert_covers(-moved / 2, draw)


# How many groups, their size, and the beta distribution of their pass rates.
GROUPS = [(20, 10, 0.8, 0.2), (10, 20, 0.9, 0.1), (10, 20, 1.9, 0.1), (30, 10, 0.95, 0.05), (16, 20, 45, 5)]


@pytest.mark.parametrize(("count", "size", "a", "b"), GROUPS)
def test_grouped_rates_and_deltas(count, size, a, b):
    groups = np.repeat(np.arange(count), size)

    def passes(random):
        return random.random(count * size) < random.beta(a, b, count)[groups]

    assert_covers(a / (a + b), lambda random: estimate(passes(random), groups=groups))
    assert_covers(
        -b / (a + b), lambda random: paired_delta(np.ones(len(groups)), passes(random), None, groups)
    )


def test_weights_undo_an_oversampled_tail():
    # The tail is a tenth of the traffic and half of the sample.
    chances, weights = np.repeat([0.965, 0.735], 100), np.repeat([9, 1], 100)
    random = np.random.default_rng(0)
    values = [estimate(random.random(200) < chances, weights)["value"] for _ in range(TRIALS)]
    print(f"bias {np.mean(values) - 0.942:+.4f}")
    assert np.mean(values) == pytest.approx(0.942, abs=0.005)
    assert_covers(0.942, lambda random: estimate(random.random(200) < chances, weights))


def test_twelve_unchanged_slices_seldom_show_a_change():
    random = np.random.default_rng(0)

    def shows_one():
        p_values = [paired_delta(*random.random((2, 150)) < 0.6)["p"] for _ in range(12)]
        return min(benjamini_hochberg(p_values)) <= 0.05

    false_alarms = np.mean([shows_one() for _ in range(TRIALS * 2 // 3)])
    print(f"false alarms {false_alarms:.1%}")
    assert false_alarms <= 0.05


@pytest.mark.parametrize("rank", [50, 95])
def test_unchanged_percentiles_seldom_show_a_change(rank):
    random = np.random.default_rng(0)
    p_values = [percentile_delta(*random.lognormal(size=(2, 300)), rank)["p"] for _ in range(TRIALS)]
    assert np.mean(np.array(p_values) <= 0.05) <= 0.05
