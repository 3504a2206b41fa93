"""The statistics equal scipy's and statsmodels' on the same input."""

from math import sqrt

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

from ragbench.stats.intervals import estimate, percentile, rate
from ragbench.stats.paired import not_worse, paired_delta, percentile_delta
from ragbench.stats.sample import sample_of
from ragbench.stats.significance import benjamini_hochberg, sign_flip_test, sign_test

counts = st.integers(0, 300)
scores = st.lists(st.floats(0, 1), min_size=1, max_size=40)


def bounds(result):
    return result["low"], result["high"]


def pass_fail(kept, lost, won):
    return [1] * kept + [1] * lost + [0] * won, [1] * kept + [0] * lost + [1] * won


@given(counts, counts)
def test_a_rate_has_wilsons_interval(passed, failed):
    result = estimate([1] * passed + [0] * (failed + 1))
    assert bounds(result) == pytest.approx(proportion_confint(passed, passed + failed + 1, method="wilson"))


def test_a_bound_of_nine_tenths_needs_143_of_150_and_at_least_35_cases():
    assert rate([1] * 142 + [0] * 8)["low"] < 0.9 <= rate([1] * 143 + [0] * 7)["low"]
    assert rate([1] * 34)["low"] < 0.9 <= rate([1] * 35)["low"]


def test_repeats_do_not_add_to_n():
    assert rate([2 / 3] * 30) == pytest.approx(rate([1] * 20 + [0] * 10))


def test_weights_use_kishs_effective_n():
    values, weights = np.array([1] * 80 + [0] * 20), np.array([9.0] * 50 + [1.0] * 50)
    n, mean = weights.sum() ** 2 / (weights**2).sum(), np.average(values, weights=weights)
    result = estimate(values, weights)
    assert result["value"] == pytest.approx(mean)
    assert bounds(result) == pytest.approx(proportion_confint(mean * n, n, method="wilson"))


def test_copies_of_a_case_in_one_group_add_no_evidence():
    base, candidate = (np.array(side) for side in pass_fail(40, 7, 1))
    groups = np.repeat(np.arange(48), 5)
    copied = paired_delta(np.repeat(base, 5), np.repeat(candidate, 5), groups=groups)
    alone = paired_delta(base, candidate)
    assert (*bounds(copied), copied["p"]) == pytest.approx((*bounds(alone), alone["p"]))
    assert bounds(estimate(np.repeat(base, 5), groups=groups)) == pytest.approx(bounds(estimate(base)))


def test_a_case_without_a_group_stands_alone():
    values = [1, 0, 1, 1, 0, 1]
    assert estimate(values, groups=[None] * 6) == estimate(values)
    assert estimate(values, groups=["a", "a", *[None] * 4]) == estimate(values, groups=list("aabcde"))


def test_no_cases_give_nulls():
    nothing = {"value": None, "low": None, "high": None, "n": 0}
    assert estimate([]) == rate([]) == percentile([], 95) == estimate([1], [0]) == nothing
    assert paired_delta([], [])["p"] is percentile_delta([], [], 95)["delta"] is None


def test_small_amounts_are_not_padded_as_scores():
    assert estimate([0.001, 0.002, 0.003], bounded=False)["high"] <= 0.003
    assert paired_delta([0.001, 0.002], [0.002, 0.004], bounded=False)["high"] < 0.01


@given(scores, st.data())
def test_an_interval_holds_its_mean_and_is_never_of_zero_width(values, data):
    same_length = {"min_size": len(values), "max_size": len(values)}
    weights = data.draw(st.lists(st.floats(0.01, 100), **same_length))
    groups = data.draw(st.lists(st.sampled_from([None, "a", "b", "c"]), **same_length))
    others = data.draw(st.lists(st.floats(0, 1), **same_length))
    mean, change = estimate(values, weights, groups), paired_delta(values, others, weights, groups)
    assert 0 <= mean["low"] <= mean["value"] <= mean["high"] <= 1
    assert mean["low"] < mean["high"]
    assert -1 <= change["low"] <= change["delta"] <= change["high"] <= 1
    assert change["low"] < change["high"]
    assert 0 < change["p"] <= 1


@given(scores)
def test_values_compared_with_themselves_have_p_of_one(values):
    for result in (paired_delta(values, values), percentile_delta(values, values, 95)):
        assert (result["delta"], result["p"], result["rose"], result["fell"]) == (0, 1, 0, 0)


@given(st.lists(st.floats(0, 1e6), min_size=1, max_size=60), st.sampled_from([50, 95, 99]))
def test_a_percentile_is_numpys(values, rank):
    result = percentile(values, rank)
    assert result["value"] == pytest.approx(np.percentile(values, rank))
    assert result["low"] <= result["value"] <= result["high"]


@given(counts, counts)
def test_pass_fail_has_mcnemars_p_and_bonett_prices_interval(lost, won):
    result = paired_delta(*pass_fail(50, lost, won))
    assert result["p"] == pytest.approx(mcnemar([[50, lost], [won, 0]], exact=True).pvalue)
    n = 50 + lost + won + 2
    up, down = (won + 1) / n, (lost + 1) / n
    reach = stats.norm.ppf(0.975) * sqrt((up + down - (up - down) ** 2) / n)
    assert bounds(result) == pytest.approx((up - down - reach, up - down + reach))


def test_four_regressions_in_150_are_not_significant():
    assert paired_delta(*pass_fail(146, 4, 0))["p"] == pytest.approx(0.125)


@given(st.integers(1, 3000), st.integers(0, 3000))
def test_the_sign_test_is_scipys(losses, wins):
    expected = stats.binomtest(wins, losses + wins, alternative="less").pvalue
    assert sign_test(losses, wins) == pytest.approx(expected)


@pytest.mark.parametrize("alternative", ["two-sided", "less", "greater"])
@pytest.mark.parametrize(("n", "tolerance"), [(11, 1e-9), (60, 0.025), (500, 0.025)])
def test_fractions_have_scipys_permutation_p(n, tolerance, alternative):
    deltas = np.random.default_rng(n).normal(-0.2 / sqrt(n), 0.2, n)
    if n > 11:
        signs = np.random.default_rng(1).choice([-1.0, 1.0], (8000, n))
        lower = np.mean(signs @ deltas <= deltas.sum())
        expected = {"less": lower, "greater": 1 - lower, "two-sided": 2 * min(lower, 1 - lower)}[alternative]
    else:
        test = stats.permutation_test([deltas], np.mean, permutation_type="samples", alternative=alternative)
        expected = test.pvalue
    assert sign_flip_test(sample_of(deltas), alternative) == pytest.approx(expected, abs=tolerance)


def test_large_samples_have_the_intervals_of_scipys_bootstrap():
    random = np.random.default_rng(0)
    base = random.beta(5, 2, 1000)
    candidate = np.clip(base + random.normal(-0.005, 0.1, 1000), 0, 1)
    change = paired_delta(base, candidate)
    for ours, values in ((estimate(base), base), (change, candidate - base)):
        theirs = stats.bootstrap([values], np.mean, n_resamples=4000, method="percentile", rng=random)
        assert bounds(ours) == pytest.approx(tuple(theirs.confidence_interval), abs=0.002)
    assert change["p"] == pytest.approx(stats.ttest_rel(base, candidate).pvalue, abs=0.005)


def test_the_strict_rule_blocks_one_fix_and_one_break_in_150():
    assert not_worse(sample_of([1, -1] + [0] * 148), margin=0) == pytest.approx(0.65, abs=0.015)
    assert not_worse(sample_of([0] * 150), margin=0) == 1


@pytest.mark.parametrize("weighted", [False, True])
def test_not_worse_is_the_share_of_scipys_bootstrap_draws(weighted):
    random = np.random.default_rng(2)
    deltas = random.choice([-1, -1 / 3, 0, 1], 600, p=[0.04, 0.03, 0.9, 0.03])
    weights = random.lognormal(0, 0.7, 600) if weighted else np.ones(600)
    draws = stats.bootstrap(
        (deltas, weights),
        lambda d, w, axis: np.average(d, weights=w, axis=axis),
        paired=True,
        n_resamples=5000,
        method="percentile",
        rng=random,
    ).bootstrap_distribution
    expected = np.mean(draws >= -0.025 - 1e-12)
    assert 0.1 < expected < 0.9
    assert not_worse(sample_of(deltas, weights), 0.025) == pytest.approx(expected, abs=0.025)


@given(scores)
def test_q_values_are_statsmodels(p_values):
    assert benjamini_hochberg(p_values) == pytest.approx(multipletests(p_values, method="fdr_bh")[1])
