"""Which of the ranked passages the generator sees."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from ragbench.model import Passage, Query, Reply, Row

_DEEPEST = 10_000


@dataclass(frozen=True, slots=True)
class WindowRule:
    k: int | None = None
    budget: int | None = None  # characters, in place of k
    cut_last: bool = False

    def apply(self, row: Row) -> Passage | None:
        """Set the row's window. Returns its last passage cut short, where the budget ends inside it."""
        if self.budget is None:
            row.window = self.k if self.k is not None else row.window
            return None
        room, row.window = self.budget, 0
        for passage in row.contexts or []:
            size = _size(passage)
            if size > room:
                if not (self.cut_last and room):
                    break
                row.window += 1
                end = None if passage.start is None else passage.start + room
                return replace(passage, text=passage.text and passage.text[:room], end=end)
            room -= size
            row.window += 1
        return None


def deepened(
    search: Callable[[Sequence[Query], int], list[Reply]],
    queries: Sequence[Query],
    replies: Sequence[Reply],
    depth: int,
    budget: int | None,
) -> list[Reply]:
    """The replies of a search to `depth`, each taken further while its passages leave `budget` unfilled."""
    deepest = list(replies)
    while budget and depth < _DEEPEST:
        short = [at for at, reply in enumerate(deepest) if _falls_short(reply.contexts or [], depth, budget)]
        if not short:
            break
        depth *= 3
        for at, reply in zip(short, search([queries[at] for at in short], depth), strict=True):
            # A service may refuse so deep a search, which is no fault in the ranking that it gave.
            if reply.error is None:
                deepest[at] = reply
    return deepest


def _falls_short(passages: list[Passage], depth: int, budget: int) -> bool:
    return len(passages) == depth and 0 < sum(map(_size, passages)) < budget


def _size(passage: Passage) -> int:
    return len(passage.text) if passage.text is not None else (passage.end or 0) - (passage.start or 0)
