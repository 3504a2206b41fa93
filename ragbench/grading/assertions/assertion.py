"""One assertion, as it is written in the config or in a row."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, Self

from pydantic import Field, field_serializer, model_validator

from ragbench.errors import nearest
from ragbench.grading.assertions.verdict import PLACEHOLDER
from ragbench.settings import Settings

Fit = Literal["subset", "superset", "agree", "disagree", "differButFactual"]


@dataclass(frozen=True, slots=True)
class _Form:
    """What a type takes."""

    value: Literal["none", "text", "list", "any"]
    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()


_VALUE, _THRESHOLD = ("value",), ("threshold",)
FORMS = {
    "equals": _Form("any"),
    "contains": _Form("text"),
    "icontains": _Form("text"),
    "contains-any": _Form("list", _VALUE),
    "contains-all": _Form("list", _VALUE),
    "icontains-any": _Form("list", _VALUE),
    "icontains-all": _Form("list", _VALUE),
    "starts-with": _Form("text", _VALUE),
    "regex": _Form("text", _VALUE),
    "is-json": _Form("any"),
    "contains-json": _Form("any"),
    "latency": _Form("none", _THRESHOLD),
    "cost": _Form("none", _THRESHOLD),
    "no-prompt-echo": _Form("text"),
    "sql-result": _Form("text", ("database",), ("ordered",)),
    "python": _Form("any", _VALUE, ("threshold", "config")),
    "llm-rubric": _Form("text", _VALUE, _THRESHOLD),
    "model-graded-closedqa": _Form("text", _VALUE),
    "g-eval": _Form("list", _VALUE, _THRESHOLD),
    "factuality": _Form("text", (), ("threshold", "scores")),
    "assert-set": _Form("none", ("children",), _THRESHOLD),
}


class Assertion(Settings):
    """Something that an answer must hold to."""

    type: str = Field(
        description="What to check. The prefix not- inverts the verdict.",
        json_schema_extra={"enum": [prefix + name for prefix in ("", "not-") for name in FORMS]},
    )
    value: Any = Field(None, description="The text, pattern, schema, criterion, query or function.")
    weight: float = Field(
        1, ge=0, description="Its share of the score. At 0 it is recorded, and cannot fail."
    )
    threshold: float | None = Field(None, ge=0, description="The pass mark; for latency and cost, the limit.")
    metric: str | None = Field(None, description="A name to show it by.")
    children: list[Assertion] | None = Field(None, alias="assert", description="An assert-set's members.")
    scores: dict[Fit, float] | None = Field(None, description="factuality: the score of each verdict.")
    database: str | None = Field(None, description="sql-result: the SQLite file, which is only read.")
    ordered: bool | None = Field(
        None, description="sql-result: whether row order counts. Default: when the right query sorts."
    )
    config: dict[str, Any] | None = Field(None, description='python: given as context["config"].')

    @property
    def kind(self) -> str:
        return self.type.removeprefix("not-")

    @property
    def negated(self) -> bool:
        return self.type.startswith("not-")

    @property
    def file(self) -> str | None:
        """The file that holds the value. That of a `python` assertion is imported instead."""
        named = self.kind != "python" and isinstance(self.value, str) and self.value.startswith("file://")
        return self.value.removeprefix("file://") if named else None

    @field_serializer("value")
    def _name_function(self, value: Any) -> Any:
        from ragbench.apps.loading import call_name

        return call_name(value) if callable(value) else value

    @model_validator(mode="after")
    def _check(self) -> Self:
        form = FORMS.get(self.kind)
        if form is None:
            raise ValueError(
                f'unknown type "{self.type}"{nearest(self.kind, FORMS)}; use one of {", ".join(FORMS)}'
            )
        taken = {"type", "weight", "metric", *form.required, *form.optional}
        taken.update(() if form.value == "none" else _VALUE)
        for name, field in type(self).model_fields.items():
            given = getattr(self, name)
            if name in form.required and given in (None, "", []):
                raise ValueError(f'{self.type} needs "{field.alias or name}"')
            if given is not None and name not in taken:
                raise ValueError(f'{self.type} takes no "{field.alias or name}"')
        if self.kind not in ("latency", "cost", "python") and (self.threshold or 0) > 1:
            raise ValueError(f"threshold is a score from 0 to 1, but found {self.threshold:g}")
        if not all(0 <= score <= 1 for score in (self.scores or {}).values()):
            raise ValueError("each of the scores must be from 0 to 1")
        if self.value is not None and self.file is None:
            self._check_value(form)
        return self

    def _check_value(self, form: _Form) -> None:
        from ragbench.grading.assertions.matching import compile_pattern, json_validator

        items = self.value if form.value == "list" and isinstance(self.value, list) else [self.value]
        for item in items if form.value != "any" else []:
            if isinstance(item, bool) or not isinstance(item, str | int | float) or item == "":
                raise ValueError(f"{self.type} takes text as its value, but found {item!r:.60}; quote it")
        if self.kind == "python" and not (isinstance(self.value, str) or callable(self.value)):
            raise ValueError('python takes "module:function", or an expression of `output`, as its value')
        if self.kind == "regex":
            compile_pattern(PLACEHOLDER.sub("x", str(self.value)))
        if self.kind in ("is-json", "contains-json"):
            json_validator(self.value)


def walk(assertions: Iterable[Assertion]) -> Iterator[Assertion]:
    """Each assertion, and all that are nested in it."""
    for assertion in assertions:
        yield assertion
        yield from walk(assertion.children or [])
