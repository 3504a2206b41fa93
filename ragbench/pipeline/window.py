"""Which of the ranked passages the generator sees."""

from dataclasses import dataclass, replace

from ragbench.model import Passage, Row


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


def _size(passage: Passage) -> int:
    return len(passage.text) if passage.text is not None else (passage.end or 0) - (passage.start or 0)
