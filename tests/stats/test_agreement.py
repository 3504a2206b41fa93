import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.inter_rater import cohens_kappa

from ragbench.stats.agreement import confusion, kappa
from ragbench.stats.intervals import estimate
from ragbench.stats.prediction_powered import corrected_mean


def verdicts(cells):
    """Two sides' verdicts, from the counts of no/no, no/yes, yes/no and yes/yes."""
    return np.repeat([0, 0, 1, 1], cells), np.repeat([0, 1, 0, 1], cells)


def statsmodels_kappa(cells):
    return cohens_kappa(np.reshape(cells, (2, 2)))


@given(st.lists(st.integers(1, 60), min_size=4, max_size=4))
def test_kappa_agrees_with_statsmodels(cells):
    found = kappa(*verdicts(cells))
    assert confusion(*verdicts(cells)) == cells
    assert found["value"] == pytest.approx(statsmodels_kappa(cells).kappa)
    assert -1 <= found["low"] <= found["value"] <= found["high"] <= 1


def test_a_large_sample_gets_the_textbook_interval():
    cells = [800, 120, 180, 900]
    found, expected = kappa(*verdicts(cells)), statsmodels_kappa(cells)
    assert (found["low"], found["high"]) == pytest.approx((expected.kappa_low, expected.kappa_upp), abs=0.002)


def test_kappa_is_undefined_when_nobody_varies():
    assert kappa([1, 1, 1], [1, 1, 1]) == {"value": None, "low": None, "high": None, "n": 3}
    assert kappa([], [])["value"] is None


def test_perfect_agreement_on_few_rows_leaves_doubt():
    found = kappa(*verdicts([5, 0, 0, 5]))
    assert found["value"] == found["high"] == 1
    assert found["low"] < 0.6


def test_the_bar_is_met_exactly():
    assert kappa(*verdicts([40, 10, 10, 40]))["value"] == 0.6


@pytest.mark.parametrize(
    ("shares", "size", "copies"),
    [([0.37, 0.07, 0.08, 0.48], 50, 1), ([0.06, 0.02, 0.02, 0.9], 50, 1), ([0.37, 0.07, 0.08, 0.48], 40, 5)],
)
def test_the_kappa_interval_covers(shares, size, copies):
    rng, truth, covered = np.random.default_rng(1), statsmodels_kappa(shares).kappa, []
    for _ in range(250):
        first, second = (np.repeat(side, copies) for side in verdicts(rng.multinomial(size, shares)))
        found = kappa(first, second, np.repeat(np.arange(size), copies))
        covered.append(found["value"] is None or found["low"] <= truth <= found["high"])
    assert np.mean(covered) >= 0.91


def judged(rng, truth, size, misses, false_passes):
    labels = rng.random(size) < truth
    return labels, np.where(labels, rng.random(size) > misses, rng.random(size) < false_passes).astype(float)


def first(labels, count):
    return [float(label) if index < count else None for index, label in enumerate(labels)]


@pytest.mark.parametrize("labelled", [20, 100])
@pytest.mark.parametrize(
    ("truth", "misses", "false_passes"),
    [
        (0.7, 0.02, 0.4),
        (0.95, 0.02, 0.3),
        (0.5, 0.02, 0.02),
        (0.5, 0.0, 0.12),
        (0.3, 0.5, 0.5),
        (0.9, 0.3, 0.05),
    ],
)
def test_the_corrected_mean_of_a_biased_judge_covers(truth, misses, false_passes, labelled):
    rng, found = np.random.default_rng(2), []
    for _ in range(400):
        labels, scores = judged(rng, truth, 500, misses, false_passes)
        found.append(corrected_mean(scores, first(labels, labelled)))
    assert np.mean([one["low"] <= truth <= one["high"] for one in found]) >= 0.91
    assert np.mean([one["value"] for one in found]) == pytest.approx(truth, abs=0.02)


def test_the_corrected_mean_covers_with_groups_and_weights():
    rng, covered = np.random.default_rng(3), []
    for _ in range(300):
        # Hard cases are half of the rows and a tenth of the population.
        hard = rng.random(200) < 0.5
        labels, scores = judged(rng, np.where(hard, 0.4, 0.9), 200, 0.05, 0.3)
        labels, scores, weights, groups = (
            np.repeat(x, 4) for x in (labels, scores, np.where(hard, 1, 9), range(200))
        )
        found = corrected_mean(scores, first(labels, 240), weights, groups)
        covered.append(found["low"] <= 0.85 <= found["high"])
    assert np.mean(covered) >= 0.91


def test_a_good_judge_narrows_the_interval_on_any_scale():
    labels, scores = judged(np.random.default_rng(4), 0.6, 3000, 0.03, 0.1)
    alone, helped = estimate(labels[:200]), corrected_mean(scores, first(labels, 200))
    assert helped["high"] - helped["low"] < 0.7 * (alone["high"] - alone["low"])
    assert corrected_mean(1 + 4 * scores, first(labels, 200)) == pytest.approx(helped)
