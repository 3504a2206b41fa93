"""`python`: the user's own check, as a function or as an expression."""

import ast
import json
import math
import re
import textwrap
from collections.abc import Callable
from dataclasses import asdict, is_dataclass
from numbers import Real
from typing import Any

from ragbench.apps.loading import call_sync, load_object, signature_of
from ragbench.errors import CaseError, RagbenchError
from ragbench.grading.assertions.assertion import Assertion
from ragbench.grading.assertions.verdict import PLACEHOLDER, Verdict, variables
from ragbench.model import Row, row_to_json
from ragbench.workspace import Workspace

# Rows often come from elsewhere, so they choose only among checks that the user put in this one module.
ROW_MODULE = "assertions"


def call_of(value: Any) -> str | None:
    """`module:function`, when the value names one. promptfoo writes `file://checks.py:function`."""
    if not isinstance(value, str):
        return None
    if value.startswith("file://"):
        call = value.removeprefix("file://")
        return f"{call}:get_assert" if call.endswith(".py") else call
    return value if re.fullmatch(r"[\w./-]+:[A-Za-z_][\w.]*", value) else None


def may_come_from_a_row(value: Any) -> bool:
    return callable(value) or bool(re.fullmatch(rf"{ROW_MODULE}(\.py)?:[A-Za-z]\w*", call_of(value) or ""))


def load_check(value: str, workspace: Workspace, *, from_row: bool = False) -> Callable[..., Any]:
    if (call := call_of(value)) is None:
        return _compile(value)
    function = load_object(call, workspace)
    if not callable(function):
        raise RagbenchError(f'python assertion: "{call}" is not a function.')
    if from_row and getattr(function, "__module__", None) != ROW_MODULE:
        raise RagbenchError(
            f'python assertion: a row may name only what {ROW_MODULE}.py defines, not "{call}".'
        )
    return function


def _compile(code: str) -> Callable[..., Any]:
    """An expression, or a function's body that returns."""
    names: dict[str, Any] = {"json": json, "math": math, "re": re}
    code = textwrap.dedent(code).strip()
    if placeholder := PLACEHOLDER.search(code):
        raise RagbenchError(
            f"python assertion: a row's text is not put into code, so write {placeholder[0]:.60} "
            f'as context["vars"]["{placeholder[1].strip():.60}"].'
        )
    try:
        *steps, last = ast.parse(code).body or [ast.Pass()]
        module: Any = ast.parse("def check(output, context): pass")
        module.body[0].body = [*steps, ast.Return(last.value) if isinstance(last, ast.Expr) else last]
        exec(compile(ast.fix_missing_locations(module), "<assertion>", "exec"), names)
    except SyntaxError as error:
        raise RagbenchError(f"python assertion: {code!r:.80} is not Python: {error.msg}.") from None
    return names["check"]


def run_check(function: Callable[..., Any], assertion: Assertion, row: Row) -> Verdict:
    fields = row_to_json(row)
    context = {**fields, "vars": variables(row) | fields, "config": assertion.config or {}}
    second = list(signature_of(function).parameters.values())[1:2]
    # A second parameter with a default of its own, as in `strict=False`, is not asking for the context.
    takes_context = any(
        p.name == "context" or (p.default is p.empty and p.kind is not p.VAR_KEYWORD) for p in second
    )
    result: Any = call_sync(function, row.answer or "", *([context] if takes_context else []))
    return _verdict(asdict(result) if is_dataclass(type(result)) else result, assertion.threshold)


def _verdict(result: Any, threshold: float | None) -> Verdict:
    given = result if isinstance(result, dict) else {"score": result}
    # No field of a dataclass can be named `pass`.
    passed = next((given[name] for name in ("pass", "pass_", "passed", "success") if name in given), None)
    score: Any = passed if given.get("score") is None else given["score"]
    score = score.item() if hasattr(score, "item") else score  # numpy's booleans are not numbers
    if not isinstance(score, Real) or not 0 <= float(score) <= 1 or passed not in (None, True, False):
        raise CaseError(
            f'it returned {result!r:.80}; return a boolean, a score from 0 to 1, or a dict with "pass"'
        )
    value = float(score)
    if threshold is not None:
        passed = value >= threshold and (passed is None or passed)
    elif passed is None:
        passed = value > 0
    return Verdict(bool(passed), value, str(given.get("reason") or f"it returned {score}"))
