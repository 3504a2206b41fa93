"""Values with their weights and groups, and how many independent cases they are worth."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Groups = Sequence[Hashable] | np.ndarray | None

Z95 = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True, slots=True)
class Sample:
    values: Floats
    weights: Floats  # all above 0
    groups: NDArray[np.intp] | None  # numbered from 0; None when every case stands alone

    def __len__(self) -> int:
        return len(self.values)

    def with_values(self, values: ArrayLike) -> Sample:
        return Sample(np.asarray(values, dtype=float), self.weights, self.groups)

    @property
    def mean(self) -> float:
        mean = np.average(self.values, weights=self.weights)
        # Rounding must not carry the mean of equal values past them.
        return float(np.clip(mean, self.values.min(), self.values.max()))

    @property
    def variance(self) -> float:
        return float(np.average((self.values - self.mean) ** 2, weights=self.weights))

    def totals(self, around: float = 0.0) -> Floats:
        """Each group's weighted sum of distances from `around`: the independent units of any test."""
        terms = self.weights * (self.values - around)
        return terms if self.groups is None else np.bincount(self.groups, terms).astype(float)

    @property
    def effective_n(self) -> float:
        """Kish's effective n, divided by the design effect of the groups."""
        cases = _kish(self.weights)
        if self.groups is None:
            return cases
        # No sample is worth less than one case for each group, which is all that a constant one can claim.
        groups = _kish(np.bincount(self.groups, self.weights))
        apart = np.sum((self.weights * (self.values - self.mean)) ** 2)
        if apart == 0 or groups < 2:
            return groups
        from scipy.special import stdtrit

        squares = self.totals(self.mean) ** 2
        effect = max(1.0, squares.sum() / apart * groups / (groups - 1))
        # Half a group whose cases all agree stands in for the kind of group that the sample has missed.
        effect += max(0.0, cases / groups - effect) / (2 * groups + 1)
        # Korn and Graubard's allowance for an ill-estimated effect, with Satterthwaite's degrees of freedom,
        # which are few when one or two groups hold most of the variance.
        unevenness = 1 / _kish(squares) - 1 / len(squares) if squares.any() else 0.0
        freedom = 2 / max(unevenness, 2 / (groups - 1))
        return float(max(groups, cases / effect * (Z95 / stdtrit(freedom, 0.975)) ** 2))


def sample_of(values: ArrayLike, weights: ArrayLike | None = None, groups: Groups = None) -> Sample:
    """Cases of weight 0 are left out. A case whose group is None is a group of its own."""
    array = np.asarray(values, dtype=float)
    shares = np.ones(len(array)) if weights is None else np.asarray(weights, dtype=float)
    kept = shares > 0
    # Only the weights' ratios matter, and squares of very large or small ones would overflow.
    return Sample(array[kept], shares[kept] / shares.max(initial=0), _numbered(groups, kept))


def _numbered(groups: Groups, kept: NDArray[np.bool_]) -> NDArray[np.intp] | None:
    if groups is None or all(group is None for group in groups):
        return None
    numbers: dict[Hashable, int] = {}
    codes = [
        numbers.setdefault(object() if group is None else group, len(numbers))
        for group, keep in zip(groups, kept, strict=True)
        if keep
    ]
    return None if len(numbers) == len(codes) else np.array(codes)


def _kish(weights: ArrayLike) -> float:
    array = np.asarray(weights)
    return float(array.sum() ** 2 / np.square(array).sum())
