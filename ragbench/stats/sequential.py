"""A test of two rates that may be repeated as the data arrive, without its false alarms adding up."""

from math import exp, log

import numpy as np

# The odds ratios, beyond the tolerated one, over which the evidence is averaged.
_HARMS = np.log([1.15, 1.3, 1.5, 1.75, 2, 2.5, 3, 4, 6, 10, 30, 100])


def anytime_p(base_events: float, base_n: float, events: float, n: float, tolerance: float) -> float:
    """The p-value of "the odds of the event are at most 1 + `tolerance` times the base's".

    It is one over a mixture likelihood ratio (Robbins's sequential test). The ratio is conditional on the
    total of events, which removes the unknown base rate. Counts may be fractions of effective cases.
    """
    total = base_events + events
    # The other counts that the same total allows.
    steps = np.arange(-int(min(events, base_n - base_events)), int(min(base_events, n - events)) + 1)
    counts = events + steps[:-1]
    ratios = (n - counts) * (total - counts) / ((counts + 1) * (base_n - total + counts + 1))
    log_ways = np.concatenate([[0], np.cumsum(np.log(ratios))])

    def log_likelihood(log_odds_ratio: float) -> float:
        return -float(np.logaddexp.reduce(log_ways + steps * log_odds_ratio))

    tolerated = log(1 + tolerance)
    harmed = np.logaddexp.reduce([log_likelihood(tolerated + harm) for harm in _HARMS]) - log(len(_HARMS))
    return exp(min(0.0, log_likelihood(tolerated) - harmed))
