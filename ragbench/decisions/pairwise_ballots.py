"""Verdicts on pairs of answers, and how the two orders of one pair become one result."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from typing import Any

from ragbench.errors import RagbenchError
from ragbench.formats import values
from ragbench.model import Json

WINNERS = {"first": 1, "second": -1, "tie": 0}


@dataclass(frozen=True, slots=True)
class Ballot:
    """One verdict on one case, with the answer of the system `first` shown first."""

    id: str
    first: str
    second: str
    winner: str | None  # None when the judge failed
    reason: str | None = None
    first_length: int | None = None
    second_length: int | None = None
    group: str | None = None
    weight: float = 1.0
    # False where no judge was needed: the answers are the same, or a system gave none.
    judged: bool = True

    def as_json(self) -> Json:
        return {key: value for key, value in asdict(self).items() if value is not None or key == "winner"}


@dataclass(frozen=True, slots=True)
class Match:
    """Two systems on one case. Votes are 1 for `ballot.first`, -1 for `ballot.second` and 0 for a tie."""

    ballot: Ballot
    as_shown: int
    swapped: int | None  # None where only one order was recorded

    @property
    def systems(self) -> tuple[str, str]:
        return self.ballot.first, self.ballot.second

    @property
    def vote(self) -> int:
        """A verdict that changes with the order says nothing about the answers, so it is a tie."""
        return self.as_shown if self.swapped in (None, self.as_shown) else 0

    def score(self, system: str) -> float:
        return (1 + (self.vote if system == self.ballot.first else -self.vote)) / 2


def matches_of(ballots: Iterable[Ballot]) -> tuple[list[Match], list[Ballot]]:
    """The matches, and a failed ballot for each that was spoiled. Within one order, the majority holds."""
    by_pair: dict[tuple[str, frozenset[str]], list[Ballot]] = {}
    for ballot in ballots:
        by_pair.setdefault((ballot.id, frozenset((ballot.first, ballot.second))), []).append(ballot)
    matches, failed = [], []
    for cast in by_pair.values():
        if spoiled := next((ballot for ballot in cast if ballot.winner is None), None):
            failed.append(spoiled)
            continue
        as_shown = [ballot for ballot in cast if ballot.first == cast[0].first]
        swapped = [ballot for ballot in cast if ballot.first != cast[0].first]
        matches.append(Match(cast[0], _majority(as_shown), -_majority(swapped) if swapped else None))
    return matches, failed


def _majority(ballots: list[Ballot]) -> int:
    votes = [WINNERS[str(ballot.winner)] for ballot in ballots]
    first, tie, second = map(votes.count, (1, 0, -1))
    return 0 if tie > max(first, second) else (first > second) - (first < second)


_READERS: dict[str, Callable[[Any], Any]] = {
    "id": values.identifier,
    "first": values.identifier,
    "second": values.identifier,
    "reason": values.text,
    "first_length": values.count,
    "second_length": values.count,
    "group": values.identifier,
    "weight": values.not_negative,
    "judged": values.boolean,
}
BALLOT_FIELDS = {*_READERS, "winner"}


def parse_ballot(record: Json, where: str) -> Ballot:
    fields: Json = {}
    for key, read in _READERS.items():
        try:
            if record.get(key) is not None:
                fields[key] = read(record[key])
            elif key in ("id", "first", "second"):
                raise values.BadValue("missing; a recorded verdict has id, first, second and winner")
        except values.BadValue as problem:
            raise RagbenchError(f"{where}: {key}: {problem}.") from None
    if fields["first"] == fields["second"]:
        raise RagbenchError(f'{where}: first and second are both "{fields["first"]}"; name two systems.')
    return Ballot(winner=_winner(record, fields, where), **fields)


def _winner(record: Json, fields: Json, where: str) -> str | None:
    if record.get("winner", "") is None:
        return None
    written = str(record.get("winner", "")).strip()
    by_name = {fields["first"]: "first", fields["second"]: "second"}
    if written.lower() in WINNERS:
        return written.lower()
    if written in by_name:
        return by_name[written]
    raise RagbenchError(
        f'{where}: winner: expected "first", "second", "tie" or a system\'s name, but found {written!r:.60}.'
    )
