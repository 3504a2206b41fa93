"""Choosing the best of several settings without mistaking luck for merit.

Each function takes `scores`, with one row for each setting and one column for each case. Higher is better.
"""

import numpy as np

from ragbench.stats.sample import Floats, Sample
from ragbench.stats.significance import ALPHA, sign_flip_test

# More folds make the estimate noisier: in simulation, intervals covered 81% with ten and 92% with three.
_FOLDS = 3
_SPLITS = 30


def tied_with_best(scores: Floats, best: int, cases: Sample) -> list[bool]:
    """Whether each setting's gap to the best may be noise. `cases` gives the weights and groups.

    The best was picked after the fact from among all the others, so they share the 5% between them.
    """
    level = ALPHA / max(1, len(scores) - 1)
    return [sign_flip_test(cases.with_values(row - scores[best]), "less") > level for row in scores]


def cross_fitted(scores: Floats, cases: Sample) -> tuple[float, float] | None:
    """What picking the best setting scores on cases that had no say in the pick, and how unsteady that is.

    Each fold of whole groups is scored by the setting that is best on the other folds. The result is the
    mean and the standard deviation over many splits, or None when there is only one group.
    """
    units = np.arange(len(cases)) if cases.groups is None else cases.groups
    count = int(units.max()) + 1
    if count < 2:
        return None
    totals = np.array([np.bincount(units, row * cases.weights) for row in scores])
    random, held_out = np.random.default_rng(0), []
    for _ in range(_SPLITS):
        folds = np.eye(_FOLDS)[random.permutation(count) % _FOLDS]
        by_fold = np.einsum("su,uf->sf", totals, folds)
        # Rounded, so that the last bit of a subtraction does not decide a tie by the held-out fold.
        picks = (by_fold.sum(axis=1, keepdims=True) - by_fold).round(9).argmax(axis=0)
        held_out.append(by_fold[picks, np.arange(_FOLDS)].sum() / cases.weights.sum())
    return float(np.mean(held_out)), float(np.std(held_out))
