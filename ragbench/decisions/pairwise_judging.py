"""Putting pairs of answers to the judge: without the systems' names, and in both orders."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import combinations

from ragbench.decisions.pairwise_ballots import WINNERS, Ballot
from ragbench.errors import CaseError, RagbenchError, counted, some_of
from ragbench.grading.judges.judge import (
    NO_QUESTION,
    Judge,
    asked,
    build_judge,
    choice_of,
    reason_of,
    reasoned,
)
from ragbench.grading.judges.settings import JudgeSettings
from ragbench.model import Json, Row
from ragbench.parallel import ordered_map, threads
from ragbench.progress import track
from ragbench.workspace import Workspace

Answers = dict[str, dict[str, Row]]  # by system, then by case

_SHAPE = reasoned('"winner":"first", "second" or "tie"', winner={"type": "string", "enum": list(WINNERS)})


@dataclass(frozen=True, slots=True)
class Referee:
    judge: Judge
    criterion: str | None
    workspace: Workspace

    @classmethod
    def build(cls, settings: JudgeSettings, criterion: str | None, workspace: Workspace) -> Referee:
        return cls(build_judge(settings, "pairwise", _SHAPE, workspace), criterion, workspace)

    def ballots(self, answers: Answers, pairs_per_case: int | None = None, repeat: int = 0) -> list[Ballot]:
        """A `repeat` that was not used before asks the judge afresh."""
        showings = list(_showings(answers, pairs_per_case, self.workspace))
        if not any(row.question for rows in answers.values() for row in rows.values()):
            self.workspace.note(NO_QUESTION)

        def decide(showing: tuple[str, str, str]) -> Ballot:
            return self._ballot(answers, *showing, repeat)

        pool = threads(self.judge.client.endpoint.concurrency)
        return list(track(ordered_map(decide, showings, pool), "Judging pairs", len(showings)))

    def _ballot(self, answers: Answers, case: str, first: str, second: str, repeat: int) -> Ballot:
        # Labels come from the same row in both orders, so that nothing but the order differs.
        both = [rows[case] for name, rows in answers.items() if name in (first, second)]
        row = max(both, key=lambda row: (bool(row.question), bool(row.references)))
        one, other = _answer(answers[first][case]), _answer(answers[second][case])
        ballot = Ballot(case, first, second, None, None, len(one), len(other), row.group, row.weight)
        if one == other:
            return replace(ballot, winner="tie", reason="the answers are the same", judged=False)
        if not (one and other):
            return replace(
                ballot, winner="first" if one else "second", reason="one gave no answer", judged=False
            )
        optional = {"criterion": self.criterion, "references": row.references}
        material: Json = {
            **asked(row),
            **{k: v for k, v in optional.items() if v},
            "first": one,
            "second": other,
        }
        try:
            winner, reason = self.judge.ask(
                material, lambda reply: (choice_of(reply, "winner", WINNERS), reason_of(reply)), repeat=repeat
            )
        except CaseError as error:
            return replace(ballot, reason=str(error))
        return replace(ballot, winner=winner, reason=reason)


def answers_of(name: str, rows: Iterable[Row]) -> dict[str, Row]:
    """Without the passages, which the judge never sees and which would fill the memory."""
    answers = {row.id: replace(row, contexts=None, gold=[]) for row in rows}
    if all(row.answer is None and row.error is None for row in answers.values()):
        raise RagbenchError(
            f"{name} holds no answers, so there is nothing to prefer. Use `compare` for retrieval."
        )
    return answers


def _answer(row: Row) -> str:
    return "" if row.error else (row.answer or "").strip()


def _showings(
    answers: Answers, pairs_per_case: int | None, workspace: Workspace
) -> Iterator[tuple[str, str, str]]:
    cases = dict.fromkeys(case for rows in answers.values() for case in rows)
    alone, turn = [], 0
    for case in cases:
        systems = [name for name, rows in answers.items() if case in rows]
        if len({answers[name][case].question for name in systems} - {""}) > 1:
            raise RagbenchError(
                f'Case "{case}" asks different questions in {some_of(systems)}. Use one set of cases.'
            )
        pairs = list(combinations(systems, 2))
        if not pairs:
            alone.append(case)
        elif pairs_per_case and pairs_per_case < len(pairs):
            # The pairs take turns, so that each is seen about as often.
            pairs = [pairs[(turn + n) % len(pairs)] for n in range(pairs_per_case)]
            turn += pairs_per_case
        for one, other in pairs:
            yield case, one, other
            yield case, other, one
    if len(alone) == len(cases):
        ids = "; ".join(f"{name} has {some_of(list(rows), 3)}" for name, rows in answers.items())
        raise RagbenchError(f"The runs share no case id: {ids}.")
    if alone:
        workspace.note(f"Left out {counted(len(alone), 'case')} that only one run has: {some_of(alone)}.")
