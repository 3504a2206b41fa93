"""A subset of the cases that is the same on every branch and machine."""

from collections import defaultdict

from ragbench.cache import digest
from ragbench.model import Row

# Strata too small to earn a case get one anyway, unless that would take over this share of the subset.
_MOST_GIVEN_AWAY = 0.2


def stratified_subset(rows: list[Row], size: int) -> list[Row]:
    """`size` rows in their own order, with each slice, and the unanswerable cases, in proportion.

    Hashes of the ids decide, so the order of the file does not matter, and a new case displaces few others.
    """
    strata: defaultdict[tuple[object, ...], list[tuple[str, str]]] = defaultdict(list)
    for row in rows:
        strata[row.answerable, *sorted(row.slices)].append((digest(row.id), row.id))
    # Each stratum's members are spread evenly from 0 to 1, so any cut takes the same share of each.
    queue = sorted(
        ((position + 0.5) / len(members), member, position)
        for members in strata.values()
        for position, member in enumerate(sorted(members))
    )
    left_out = sum(position == 0 for _, _, position in queue[size:])
    if left_out <= max(1, _MOST_GIVEN_AWAY * size):
        queue.sort(key=lambda entry: entry[2] > 0)
    chosen = {case_id for _, (_, case_id), _ in queue[:size]}
    return [row for row in rows if row.id in chosen]
