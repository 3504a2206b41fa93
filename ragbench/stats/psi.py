"""How far one period's traffic is from another's, and whether chance could explain it."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

_SHUFFLES = 999
# The shares of all questions, those least like any other, that are tested as one set.
_LONELIEST = (0.02, 0.05, 0.1)


def psi_terms(base: ArrayLike, new: ArrayLike) -> NDArray[np.float64]:
    """Each bin's part of the population stability index. Half a count is added, so that none is infinite."""
    before, after = np.asarray(base) + 0.5, np.asarray(new) + 0.5
    before, after = before / before.sum(), after / after.sum()
    return (after - before) * np.log(after / before)


def permutation_p(
    similarity: NDArray[np.floating], is_new: NDArray[np.bool_], rng: np.random.Generator
) -> float:
    """The p-value of "both periods ask the same things", from the similarities of all their questions.

    Each question scores how one-sided its neighbourhood is, and the periods' labels are shuffled. Shuffling
    cluster counts instead would be invalid, since the clusters were fitted to one period, and weak, since a
    new topic is spread over several of them.
    """
    near = np.array(similarity, dtype=np.float32)
    np.fill_diagonal(near, -1)
    closest = np.partition(near, -3, axis=1)[:, -3:]
    np.fill_diagonal(near, closest.max(axis=1))
    company = closest.mean(axis=1)
    lonely = (company <= np.quantile(company, _LONELIEST)[:, None]).astype(np.float32)

    labels = np.tile(
        (is_new - is_new.mean()).astype(np.float32) / is_new.std(dtype=np.float32), (_SHUFFLES + 1, 1)
    )
    rng.permuted(labels[1:], axis=1, out=labels[1:])
    evidence = np.logaddexp(_evidence(near, labels), _evidence(lonely, labels) - np.log(10))
    # Rounding must not break what are ties.
    return float(np.mean(evidence >= evidence[0] - 1e-3))


def _evidence(sets: NDArray[np.float32], labels: NDArray[np.float32]) -> NDArray[np.float64]:
    """For each labelling, a soft maximum of the sets' squared z-scores: one strong set or many weak ones."""
    centred = sets - sets.mean(axis=1, keepdims=True)
    scores = centred @ labels.T / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-3)
    return np.logaddexp.reduce(0.45 * scores.astype(float) ** 2) - np.log(len(sets))
