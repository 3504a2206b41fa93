"""Adding people's decisions to cases. Nothing that a case already holds is changed or removed."""

import json
from collections import defaultdict
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path

from ragbench.errors import RagbenchError, some_of
from ragbench.formats.options import InputSettings
from ragbench.model import Gold, Passage, Row, row_to_json, set_fields
from ragbench.traffic.case_files import Line, read_lines, write_lines
from ragbench.traffic.rounds import LABELLED, Decisions, Round
from ragbench.traffic.sheets import GOLD, Item
from ragbench.traffic.to_label import NOT_GOLD, is_gold, mark_of

_MERGED_FIELDS = ("gold", "needs", "labels", "answer", "contexts", "window")
_PROBLEMS = {
    "missing": "are no longer in the file, or ask another question now",
    "other answer": "hold another answer or window than the one judged, so their verdicts were not added",
    "conflict": "already have a different label, which was kept",
    "needs all": 'need all of their gold items, so a further passage went to the metadata "also_gold"',
}


@dataclass(slots=True)
class Merger:
    asked: Round
    decisions: Decisions
    problems: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def _judged(self) -> dict[str, tuple[Row, list[Item]]]:
        judged: dict[str, tuple[Row, list[Item]]] = {row.id: (row, []) for row in self.asked.rows()}
        for item in self.asked.items:
            if self.decisions.both(item.key) or self.decisions.verdict(item.key) is not None:
                judged[item.case][1].append(item)
        return {name: pair for name, pair in judged.items() if pair[1]}

    def labelled_rows(self) -> list[Row]:
        """The rows as the labellers saw them, with their labels."""
        return [self._merged(row, row, items) for row, items in self._judged().values()]

    def into_file(self, path: Path, options: InputSettings) -> tuple[int, list[str]]:
        """The number of cases that changed, and notes on what could not be added."""
        self.problems.clear()
        judged, lines, changed = self._judged(), read_lines(path, options), []
        for index, line in enumerate(lines):
            if line.row.id in judged and line.row.question == judged[line.row.id][0].question:
                case = self._merged(line.row, *judged.pop(line.row.id))
                if case != line.row:
                    lines[index] = _updated(line, case)
                    changed.append(case.id)
        self.problems["missing"] = list(judged)
        if changed:
            write_lines(path, lines, "labelled", changed=changed)
        return len(changed), [
            f"{path}: cases {some_of(list(dict.fromkeys(ids)))} {_PROBLEMS[kind]}. See {LABELLED}."
            for kind, ids in self.problems.items()
            if ids
        ]

    def _merged(self, case: Row, judged: Row, items: list[Item]) -> Row:
        case, earlier_gold = deepcopy(case), case.gold
        for item in items:
            if item.asks != GOLD:
                self._add_verdict(case, judged, item)
            elif (verdict := self.decisions.verdict(item.key)) is not None:
                passage = (judged.contexts or [])[item.passage or 0]
                if not is_gold(passage, earlier_gold):
                    self._add_passage(case, passage, bool(verdict))
        return case

    def _add_verdict(self, case: Row, judged: Row, item: Item) -> None:
        """A verdict is on one answer, so it goes only where that answer is, or can go with it."""
        if case.answer is None and case.contexts is None and not case.labels:
            case.answer, case.contexts, case.window = judged.answer, judged.contexts, judged.window
        same_window = [passage.text for passage in case.shown] == [passage.text for passage in judged.shown]
        if case.answer != judged.answer or (item.asks == "faithfulness" and not same_window):
            self.problems["other answer"].append(case.id)
            return
        if both := self.decisions.both(item.key):
            case.metadata.setdefault("labellers", {}).setdefault(item.asks, both)
        verdict = self.decisions.verdict(item.key)
        if verdict is not None and case.labels.setdefault(item.asks, verdict) != verdict:
            self.problems["conflict"].append(case.id)

    def _add_passage(self, case: Row, passage: Passage, is_evidence: bool) -> None:
        gold = _as_gold(passage)
        if not is_evidence:
            _add_once(case.metadata.setdefault(NOT_GOLD, []), mark_of(passage))
        elif case.needs == "all" and sum(item.grade > 0 for item in case.gold) > 1:
            _add_once(case.metadata.setdefault("also_gold", []), set_fields(gold))
            self.problems["needs all"].append(case.id)
        else:
            _add_once(case.gold, gold)
            # Each passage was found to be enough by itself.
            case.needs = "any" if len(case.gold) > 1 else case.needs


def _add_once(items: list, item: object) -> None:
    if item not in items:
        items.append(item)


def _as_gold(passage: Passage) -> Gold:
    """A span or a quote where one can be had, since they outlast a change of chunker."""
    if passage.doc and passage.start is not None and passage.end is not None:
        return Gold(passage.doc, start=passage.start, end=passage.end)
    if passage.id and passage.doc in (None, passage.id):
        return Gold(passage.id)
    return Gold(passage.doc, quote=passage.text)


def _updated(line: Line, case: Row) -> Line:
    """The line with the new labels, and all its other fields as the user wrote them."""
    try:
        record = {**json.loads(line.text)}
    except ValueError, TypeError:
        raise RagbenchError(f"{line.row.where}: labels can be added only to JSON Lines in UTF-8.") from None
    before, after = row_to_json(line.row), row_to_json(case)
    record |= {name: after.get(name) for name in _MERGED_FIELDS if after.get(name) != before.get(name)}
    for name, value in case.metadata.items():
        if value != line.row.metadata.get(name):
            record |= (
                {name: value}
                if name in record
                else {"metadata": {**(record.get("metadata") or {}), name: value}}
            )
    return Line(case, json.dumps(record, ensure_ascii=line.text.isascii()).encode() + b"\n")
