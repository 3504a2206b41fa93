"""Running a case's assertions, and combining their verdicts."""

import re
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import orjson

from ragbench.apps.loading import call_name, source_hash
from ragbench.errors import CaseError, RagbenchError, describe
from ragbench.formats.yaml_text import parse_yaml
from ragbench.grading.assertions.assertion import Assertion, walk
from ragbench.grading.assertions.judged import JUDGED, Judges, build_judges
from ragbench.grading.assertions.matching import MATCHERS
from ragbench.grading.assertions.python import ROW_MODULE, call_of, load_check, may_come_from_a_row, run_check
from ragbench.grading.assertions.sql import check_database, same_result
from ragbench.grading.assertions.verdict import Verdict
from ragbench.grading.judges.independence import check_independence
from ragbench.grading.judges.settings import JudgeSettings
from ragbench.llm.prompt_files import read_prompt
from ragbench.model import Grade, Json, Row
from ragbench.settings import parse_settings
from ragbench.workspace import Workspace


def row_assertions(row: Row, judge: JudgeSettings | None) -> list[Assertion]:
    where = row.where or f'case "{row.id}"'
    if row.threshold is not None and not 0 <= row.threshold <= 1:
        raise RagbenchError(f"{where}: threshold is a score from 0 to 1, but found {row.threshold:g}.")
    assertions = [
        parse_settings(Assertion, item, f"{where}: assert.{n}") for n, item in enumerate(row.assertions)
    ]
    _require_judge(assertions, judge, where)
    for assertion in walk(assertions):
        if assertion.file is not None:
            raise RagbenchError(
                f"{where}: a data file may not name files to read ({assertion.value!r:.60}). "
                "Write the value in place, or move the assertion to the config."
            )
        if assertion.kind == "python" and not may_come_from_a_row(assertion.value):
            raise RagbenchError(
                f"{where}: a data file may not bring code to run ({assertion.value!r:.60}). "
                f'Define the check in {ROW_MODULE}.py beside the config and write "{ROW_MODULE}:my_check", '
                "or move the assertion to the config."
            )
    return assertions


def _with_files_read(assertion: Assertion, workspace: Workspace) -> Assertion:
    if assertion.children:
        members = [_with_files_read(member, workspace) for member in assertion.children]
        return assertion.model_copy(update={"children": members})
    if assertion.file is None:
        return assertion
    path = workspace.path(assertion.file)
    if re.search(r"\.(py|[cm]?js|ts)(:\w+)?$", path.name):
        raise RagbenchError(f"assert: {assertion.type} does not run {assertion.value}; use type: python.")
    text = read_prompt(path, f"assert: {assertion.type}")
    value = parse_yaml(text, str(path)) if path.suffix in (".yaml", ".yml") else text
    if path.suffix == ".json":
        try:
            value = orjson.loads(text)
        except orjson.JSONDecodeError as error:
            raise RagbenchError(f"{path}: not valid JSON: {error}.") from None
    return parse_settings(Assertion, assertion.model_dump(exclude_none=True) | {"value": value}, str(path))


def _require_judge(assertions: list[Assertion], judge: JudgeSettings | None, where: str) -> None:
    for assertion in walk(assertions):
        if judge is None and assertion.kind in JUDGED:
            raise RagbenchError(
                f"{where}: {assertion.type} needs a judge. Add a `judge` block to the config."
            )


@dataclass(slots=True)
class _Finding:
    assertion: Assertion
    verdict: Verdict | None = None
    error: str | None = None
    members: list[_Finding] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.assertion.metric or self.assertion.type

    def as_json(self) -> Json:
        verdict, assertion = self.verdict, self.assertion
        optional = {
            "metric": assertion.metric,
            "error": self.error,
            "assert": [m.as_json() for m in self.members],
        }
        return {
            "type": assertion.type,
            "passed": verdict and verdict.passed,
            "score": verdict and verdict.score,
            "reason": verdict.reason if verdict else self.error,
            "weight": assertion.weight,
            **{key: value for key, value in optional.items() if value},
        }


class Checker:
    def __init__(
        self,
        assertions: list[Assertion],
        threshold: float | None,
        judge: JudgeSettings | None,
        workspace: Workspace,
    ) -> None:
        _require_judge(assertions, judge, "assert")
        self._assertions = [_with_files_read(assertion, workspace) for assertion in assertions]
        self._threshold = threshold
        self._judge = judge
        self._workspace = workspace
        self._judges: Judges = build_judges(judge, workspace) if judge else {}
        self._functions: dict[str, Callable[..., Any]] = {}
        # The user's checks need not be thread-safe, and neither is importing them.
        self._python_lock = threading.Lock()
        self._prepare(assertions, from_row=False)

    @property
    def identity(self) -> Json:
        code = [call_of(a.value) or a.value for a in walk(self._assertions) if a.kind == "python"]
        return {
            "name": "assertions",
            "version": 1,
            "assert": [
                assertion.model_dump(mode="json", exclude_defaults=True) for assertion in self._assertions
            ],
            "pass_mark": self._threshold,
            "code": {call_name(call): source_hash(call) for call in code},
            "judges": {name: judge.identity for name, judge in self._judges.items()},
        }

    def grade(self, row: Row) -> dict[str, Grade]:
        own = row_assertions(row, self._judge)
        self._prepare(own, from_row=True)
        findings = [self._find(assertion, row) for assertion in (*self._assertions, *own)]
        if not findings:
            return {"assertions": Grade(), "assertion_score": Grade()}
        details = [finding.as_json() for finding in findings]
        try:
            verdict = _combine(findings, self._threshold if row.threshold is None else row.threshold)
        except CaseError as error:
            return {
                "assertions": Grade(error=str(error), details=details),
                "assertion_score": Grade(error=str(error)),
            }
        weighed = any(finding.assertion.weight for finding in findings)
        return {
            "assertions": Grade(float(verdict.passed), verdict.reason, details=details),
            "assertion_score": Grade(verdict.score if weighed else None),
        }

    def _prepare(self, assertions: list[Assertion], *, from_row: bool) -> None:
        for assertion in walk(assertions):
            if assertion.kind == "python" and isinstance(assertion.value, str):
                with self._python_lock:
                    if assertion.value not in self._functions:
                        function = load_check(assertion.value, self._workspace, from_row=from_row)
                        self._functions[assertion.value] = function
            elif assertion.database:
                check_database(self._workspace.path(assertion.database))

    def _find(self, assertion: Assertion, row: Row) -> _Finding:
        members = [self._find(member, row) for member in assertion.children or []]
        try:
            verdict = _combine(members, assertion.threshold) if members else self._check(assertion, row)
        except RagbenchError:
            raise
        except (Exception, SystemExit) as error:
            return _Finding(assertion, error=describe(error), members=members)
        if assertion.negated:
            verdict = Verdict(not verdict.passed, round(1 - verdict.score, 12), verdict.reason)
        return _Finding(assertion, verdict, members=members)

    def _check(self, assertion: Assertion, row: Row) -> Verdict:
        if self._judge and assertion.kind in JUDGED:
            check_independence(self._judge, {row.model} if row.model else set(), self._workspace)
            return JUDGED[assertion.kind](assertion, row, self._judges)
        if assertion.database:
            return same_result(assertion, row, self._workspace.path(assertion.database))
        if assertion.kind == "python":
            function = assertion.value if callable(assertion.value) else self._functions[assertion.value]
            with self._python_lock:
                return run_check(function, assertion, row)
        return MATCHERS[assertion.kind](assertion, row)


def _combine(findings: list[_Finding], threshold: float | None) -> Verdict:
    """With a threshold the weighted mean decides; without one, all must pass. Weight 0 never counts."""
    counting = []
    for finding in findings:
        if finding.assertion.weight:
            if finding.verdict is None:
                raise CaseError(f"{finding.name}: {finding.error}")
            counting.append((finding, finding.verdict))
    if not counting:
        return Verdict(True, 1.0, "no assertion has any weight")
    total = sum(finding.assertion.weight * verdict.score for finding, verdict in counting)
    # Rounded, so that a mean of exactly the threshold reaches it.
    score = round(total / sum(finding.assertion.weight for finding, _ in counting), 12)
    failures = [f"{finding.name}: {verdict.reason}" for finding, verdict in counting if not verdict.passed]
    if threshold is None:
        return Verdict(not failures, score, "; ".join(failures) or "every assertion passes")
    mark = f"the score {score:.3g} {'reaches' if score >= threshold else 'is under'} {threshold:g}"
    return Verdict(score >= threshold, score, "; ".join([mark, *failures]))
