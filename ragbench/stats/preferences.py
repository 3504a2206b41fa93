"""Bradley-Terry strengths from matches between some, not necessarily all, pairs of players."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from ragbench.stats.sample import Z95, Floats, Groups, sample_of

# The precision of a normal prior on strengths. Without one, an unbeaten player's is infinite.
PRIOR = 0.1


@dataclass(frozen=True, slots=True)
class Strength:
    """In log-odds, around a mean of 0: a lead of `d` wins a share `1 / (1 + exp(-d))` of matches."""

    value: float
    low: float
    high: float


def leagues(pairs: Sequence[tuple[Hashable, Hashable]]) -> dict[Hashable, int]:
    """For each player, its league, from 0: those linked by a chain of matches. No scale spans two leagues."""
    rivals: dict[Hashable, set[Hashable]] = {}
    for one, other in pairs:
        rivals.setdefault(one, set()).add(other)
        rivals.setdefault(other, set()).add(one)
    league_of: dict[Hashable, int] = {}
    for number, founder in enumerate(player for player in rivals if player not in league_of):
        waiting = [founder]
        while waiting:
            if (player := waiting.pop()) not in league_of:
                league_of[player] = number
                waiting.extend(rivals[player])
    return league_of


def bradley_terry(
    pairs: Sequence[tuple[Hashable, Hashable]],
    scores: Sequence[float],
    weights: Sequence[float] | None = None,
    groups: Groups = None,
) -> dict[Hashable, Strength]:
    """For one league. Each score is the first player's: 1, 0, or 0.5 for a tie. Weights are above 0."""
    players = {player: n for n, player in enumerate(dict.fromkeys(p for pair in pairs for p in pair))}
    one, other = np.array([[players[player] for player in pair] for pair in pairs]).T
    sample, size = sample_of(scores, weights, groups), len(players)
    weight = sample.weights * sample.weights.sum() / np.sum(sample.weights**2)  # they sum to Kish's n

    def derivatives(strengths: Floats) -> tuple[Floats, Floats]:
        chance = (1 + np.tanh((strengths[one] - strengths[other]) / 2)) / 2
        links = np.zeros((size, size))
        np.add.at(links, (one, other), weight * chance * (1 - chance))
        links += links.T
        return weight * (sample.values - chance), np.diag(links.sum(axis=0) + PRIOR) - links

    strengths = np.zeros(size)
    for _ in range(200):
        surprise, curvature = derivatives(strengths)
        slope = np.bincount(one, surprise, size) - np.bincount(other, surprise, size) - PRIOR * strengths
        step = np.linalg.solve(curvature, slope)
        longest = np.abs(step).max()
        strengths += step / max(1.0, longest)  # a full Newton step can overshoot far from the optimum
        if longest < 1e-10:
            break

    spread = (np.eye(size) - 1 / size) @ np.linalg.inv(curvature)
    variance = np.diag(spread)
    if sample.groups is not None:
        # Matches on one question are not independent; the sandwich estimate allows for that.
        totals = np.zeros((sample.groups.max() + 1, size))
        np.add.at(totals, (sample.groups, one), surprise)
        np.add.at(totals, (sample.groups, other), -surprise)
        variance = np.maximum(variance, np.sum((totals @ spread) ** 2, axis=0))
    bounds = np.round(
        [strengths, strengths - Z95 * np.sqrt(variance), strengths + Z95 * np.sqrt(variance)], 9
    )
    return {player: Strength(*bounds[:, n].tolist()) for player, n in players.items()}
