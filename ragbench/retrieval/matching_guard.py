"""Refusing labels that no passage could ever meet, which would otherwise read as a table of zeros."""

from itertools import islice

from ragbench.errors import RagbenchError, some_of
from ragbench.model import Passage, Row
from ragbench.retrieval.evidence import Locator
from ragbench.retrieval.matching import Match
from ragbench.retrieval.matching_ids import names_of


class Comparability:
    """Sees each case as it passes, and is checked when the run ends."""

    def __init__(self, locator: Locator) -> None:
        self.corpus = locator.corpus or {}
        self._met: set[str] = set()
        self._label_ids: set[str | None] = set()
        self._passage_ids: dict[str | None, None] = {}
        self._examples: dict[str, Row] = {}

    def see(self, row: Row, match: Match) -> None:
        for kind in {
            "id" if g.by_id else "span" if g.quote is None else "quote" for g in row.gold
        } - self._met:
            if row.contexts:
                self._examples.setdefault(kind, row)
                if match.labelled_ranks or any(self._comparable(kind, p) for p in row.contexts):
                    self._met.add(kind)
            if kind == "id":
                self._label_ids.update(item.id for item in row.gold)
                self._passage_ids.update((name, None) for p in row.contexts or [] for name in names_of(p))

    def _comparable(self, kind: str, passage: Passage) -> bool:
        if kind == "id":
            return any(name in self.corpus for name in names_of(passage))
        has_text = passage.text is not None and (kind == "quote" or bool(self.corpus))
        return has_text or (kind == "span" and passage.start is not None)

    def check(self) -> None:
        for kind, row in self._examples.items():
            if kind in self._met or (kind == "id" and (self._label_ids & self._passage_ids.keys()) - {None}):
                continue
            if kind == "id":
                retrieved = [f'"{name[:40]}"' for name in islice(filter(None, self._passage_ids), 3)]
                labelled = [f'"{item.id}"' for item in row.gold if item.by_id]
                raise RagbenchError(
                    f"{row.where}: no retrieved id matches any label or corpus id. Retrieved: "
                    f"{some_of(retrieved)}. Labelled: {some_of(labelled, 3)}. Use the same ids on both "
                    'sides, give each chunk its document\'s id as "doc", or, if every case really missed, '
                    "pass --corpus."
                )
            need = "text" if kind == "quote" else '"doc", "start" and "end"'
            raise RagbenchError(
                f"{row.where}: the labels are {kind}s, but no passage has the {need} to match them by. "
                "Record that with each passage, or pass --corpus."
            )
