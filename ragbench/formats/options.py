"""The options that settle what a file leaves open."""

import io
from collections.abc import Mapping
from typing import Any, Literal

from pydantic import Field, field_validator

from ragbench.errors import nearest
from ragbench.formats.names import MAPPABLE, is_mappable
from ragbench.settings import Settings, parse_settings


class InputSettings(Settings):
    """How to read files of rows and corpora."""

    map: dict[str, str] = Field(
        default_factory=dict, description="For each field, the column that holds it: {question: my_column}."
    )
    encoding: str | None = Field(default=None, description="The files' encoding, when it is not UTF-8.")
    delimiter: str | None = Field(
        default=None,
        min_length=1,
        max_length=1,
        description="What separates the cells of a CSV file, when its header does not show it.",
    )
    quotes: bool = Field(
        default=True, description="False when quotation marks in a CSV or TSV file are ordinary text."
    )
    list_separator: str | None = Field(
        default=None, min_length=1, description="What separates the items of gold, contexts and slice cells."
    )
    decimal: Literal[".", ","] | None = Field(
        default=None, description="The decimal mark, for numbers such as 1,234 that could have either."
    )
    sheet: str | None = Field(
        default=None, coerce_numbers_to_str=True, description="The sheet of a workbook that holds the rows."
    )

    @field_validator("map")
    @classmethod
    def _known_fields(cls, columns: dict[str, str]) -> dict[str, str]:
        for field in columns:
            if not is_mappable(field):
                hint = nearest(field, MAPPABLE) or f" (the fields: {', '.join(MAPPABLE)})"
                raise ValueError(f'unknown field "{field}"{hint}; write the field first: question=my_column')
        return columns

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            io.TextIOWrapper(io.BytesIO(), name or "utf-8")
        except LookupError:
            raise ValueError(f'unknown encoding "{name}"; use a name such as cp1252 or utf-16') from None
        return name


def input_settings(
    map: Mapping[str, str] | None = None, encoding: str | None = None, set: Mapping[str, Any] | None = None
) -> InputSettings:
    """The settings that a verb's arguments give. `set` holds dotted keys, such as `input.sheet`."""
    others = {key.removeprefix("input."): value for key, value in (set or {}).items()}
    return parse_settings(InputSettings, {"map": dict(map or {}), "encoding": encoding, **others}, "input")


def setting(key: str, value: str) -> str:
    """How a message names the option that settles an ambiguity."""
    # A bare comma is not YAML, which --set reads.
    quoted = "'\",\"'" if value == "," else value
    return f"input.{key} (--set input.{key}={quoted})"
