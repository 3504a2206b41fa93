"""The gate's error rates, in seeded simulations. `pytest -s` prints each figure; TRIALS sets the effort.

Of the simulated cases, 92% always pass, 2% always fail and 6% are flaky, each with a chance of its own
between 0 and 1. So 95% pass, and 1% go from pass to fail between two single runs.
"""

import os
from collections import Counter

import numpy as np
import pytest

from ragbench.decisions.conditions import overall, three_conditions
from ragbench.decisions.confirm import confirm
from ragbench.decisions.pairs import Pair
from ragbench.stats.gate_settings import GateSettings
from ragbench.stats.power import sensitivity
from ragbench.stats.sample import sample_of
from ragbench.stats.significance import losses_and_wins, sign_test

TRIALS = int(os.environ.get("TRIALS", 0))


@pytest.fixture(autouse=True)
def fewer_draws(monkeypatch):
    """The bootstrap is most of a trial's cost."""
    if not TRIALS:
        monkeypatch.setattr("ragbench.stats.paired.DRAWS", 1000)


def chances_of(random, cases):
    flaky, failing = round(0.06 * cases), round(0.02 * cases)
    return np.concatenate([np.ones(cases - flaky - failing), random.random(flaky), np.zeros(failing)])


def saved_case(index, repeats):
    return {
        "id": index,
        "passed": sum(repeats) > len(repeats) / 2,
        "repeats": [{"passed": p} for p in repeats],
    }


def verdict(random, chances, repeats=3, reruns=True):
    base, candidate = (random.random((len(side), repeats)) < side[:, None] for side in chances.values())
    deltas = candidate.mean(axis=1) - base.mean(axis=1)
    pairs = [
        Pair(saved_case(index, base[index].tolist()), saved_case(index, candidate[index].tolist()))
        for index in np.flatnonzero(deltas).tolist()
    ]

    def rerun(side):
        return lambda ids, number: {index: bool(random.random() < chances[side][index]) for index in ids}

    flaky = confirm(pairs, {side: rerun(side) for side in chances if reruns}, allowed=2).flaky
    regressions = sum(pair.flip < 0 and pair.id not in flaky for pair in pairs)
    passes = sample_of(candidate.mean(axis=1))
    return overall(three_conditions(passes, regressions, sample_of(deltas), GateSettings()))


def shares(cases, change, trials, **options):
    random, trials = np.random.default_rng(cases), TRIALS or trials
    verdicts = Counter()
    for _ in range(trials):
        base = chances_of(random, cases)
        verdicts[verdict(random, {"base": base, "candidate": change(base.copy())}, **options)] += 1 / trials
    print(
        f"{cases} cases, {change.__name__}, {options}:",
        {key: f"{share:.1%}" for key, share in verdicts.items()},
    )
    return verdicts


def unchanged(chances):
    return chances


def five_broken(chances):
    chances[:5] = 0
    return chances


def three_points_lower(chances):
    return chances * (0.92 / 0.95)


@pytest.mark.parametrize(("cases", "trials"), [(150, 200), (500, 200), (5000, 35)])
def test_an_unchanged_system_is_seldom_blocked(cases, trials):
    found = shares(cases, unchanged, trials)
    assert found["fail"] <= 0.02
    assert cases < 500 or found["inconclusive"] <= 0.03


@pytest.mark.parametrize("cases", [150, 500, 5000])
def test_five_broken_cases_fail(cases):
    assert shares(cases, five_broken, 25)["fail"] >= 0.98


@pytest.mark.parametrize(("cases", "trials"), [(150, 400), (500, 30), (5000, 10)])
def test_a_diffuse_drop_of_three_points_fails(cases, trials):
    assert shares(cases, three_points_lower, trials)["fail"] >= 0.8


def test_single_runs_without_reruns_would_block_an_unchanged_system():
    assert shares(500, unchanged, 60, repeats=1, reruns=False)["pass"] < 0.3


@pytest.mark.parametrize("cases", [150, 500, 5000])
def test_reruns_clear_single_runs_in_which_any_case_may_stumble(cases):
    random = np.random.default_rng(0)
    chances = dict.fromkeys(("base", "candidate"), np.full(cases, 0.99))
    assert Counter(verdict(random, chances, repeats=1) for _ in range(15))["fail"] == 0


def test_saved_repeats_alone_suffice_at_500_cases():
    assert shares(500, unchanged, 100, reruns=False)["fail"] <= 0.02


@pytest.mark.parametrize(("cases", "noise"), [(150, 0), (500, 0.01), (2000, 0.05)])
def test_the_drop_called_detectable_is_found_about_four_times_in_five(cases, noise):
    flips = round(cases * noise)
    power = sensitivity(sample_of([1, -1] * flips + [0] * (cases - 2 * flips)))
    random = np.random.default_rng(0)
    for drop, size in ((power.drop, cases), (power.drop / 2, power.cases_for(power.drop / 2))):
        draws = random.choice([-1.0, 1.0, 0.0], (400, size), p=[noise + drop, noise, 1 - 2 * noise - drop])
        found = np.mean([sign_test(*losses_and_wins(deltas)) <= 0.025 for deltas in draws])
        print(f"a drop of {drop:.3f} in {size} cases: found {found:.1%}")
        assert 0.7 <= found <= 0.9
