"""Fits the weights of the offline faithfulness score on the tuning half of RAGTruth, and prints them.

Judge a change of rule by the cross-validated AUROC printed here, and leave the held-out half for the end.
"""

import numpy as np
from grader_data import held_out, ragtruth
from harness import print_table
from scipy.optimize import minimize
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold

from ragbench.grading.checks import CitationSettings
from ragbench.grading.faithfulness.score import WEIGHTS
from ragbench.grading.faithfulness.signals import examine

# RAGTruth has too few flipped words to learn these from, so they are set.
FLOORS = {"contradiction": 1.0, "negation": 0.8, "doubt": 0.6, "substitution": 0.35}
# An answer's label counts as 1, and whether a sentence overlaps a marked span as this.
SENTENCE_WEIGHT = 0.2
# Even a sentence with no signal is sometimes marked.
NOISE = 0.003


def observations(row):
    """(signals, is faithful, weight) for an answer and for each of its sentences."""
    examined = examine(row, CitationSettings())
    signals = np.array([[one.signals[name] for name in WEIGHTS] for one in examined]).reshape(
        -1, len(WEIGHTS)
    )
    yield signals.sum(axis=0), row.labels["faithfulness"], 1.0
    for one, values in zip(examined, signals, strict=True):
        marked = any(start < one.claim.end and one.claim.start < end for start, end in row.metadata["spans"])
        yield values, not marked, SENTENCE_WEIGHT


def fit(observed):
    """Maximum likelihood, where the chance of being faithful is exp(-signals @ weights)."""
    signals, faithful, counts = (np.array(column, dtype=float) for column in zip(*observed, strict=True))

    def loss(weights):
        hazard = signals @ weights + NOISE
        value = counts @ (faithful * hazard - (1 - faithful) * np.log(-np.expm1(-hazard)))
        return value, signals.T @ (counts * (faithful - (1 - faithful) / np.expm1(np.minimum(hazard, 50))))

    bounds = [(FLOORS.get(name, 0), None) for name in WEIGHTS]
    return minimize(loss, np.full(len(WEIGHTS), 0.5), jac=True, bounds=bounds, method="L-BFGS-B").x


def cross_validated(observed, groups):
    """The AUROC when each answer is scored by weights that were fitted without its group."""
    values = np.zeros(len(observed))
    for train, test in GroupKFold(4).split(values, groups=groups):
        weights = fit([one for index in train for one in observed[index]])
        values[test] = [-observed[index][0][0] @ weights for index in test]
    return roc_auc_score([answer[1] for answer, *_ in observed], values)


if __name__ == "__main__":
    tuning = [row for row in ragtruth() if not held_out(row.group)]
    observed = [list(observations(row)) for row in tuning]
    fitted = fit([one for answer in observed for one in answer])
    rows = [(name, f"{weight:.2f}", WEIGHTS[name]) for name, weight in zip(WEIGHTS, fitted, strict=True)]
    print_table(["Signal", "Fitted", "In use"], rows)
    print(f"Cross-validated AUROC: {cross_validated(observed, [row.group for row in tuning]):.3f}")
