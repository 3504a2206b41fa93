"""Finding the rows in a JSON object that wraps them."""

from typing import Any

from ragbench.formats.names import KNOWN_COLUMNS, ROW_SPELLINGS, fold
from ragbench.model import Json

_USUAL_KEYS = ("results", "data", "rows", "cases", "testcases", "goldens", "documents", "spans")


def rows_inside(document: Json) -> list[Any]:
    """The rows of `{"results": [...]}`, of columns side by side or of rows by id. Else it is itself a row."""
    if (rows := _from_columns(document)) is not None:
        return rows
    fields = {ROW_SPELLINGS.get(fold(str(key))) for key in document}
    if fields & {"question", "answer", "contexts", "gold"} or {"text", "attributes"} & document.keys():
        return [document]
    lists = {
        fold(str(key)): value
        for key, value in document.items()
        if type(value) is list and all(isinstance(item, dict) for item in value)
    }
    if usual := [key for key in _USUAL_KEYS if key in lists]:
        return lists[usual[0]]
    if len(lists) == 1 and not lists.keys() & {*KNOWN_COLUMNS, "resourcespans", "paragraphs"}:
        return next(iter(lists.values()))
    if all(isinstance(value, dict) and _names_a_field(value) for value in document.values()):
        return [{"id": key, **value} for key, value in document.items()]
    return [document]


def _names_a_field(record: Json) -> bool:
    return any(fold(str(key)) in KNOWN_COLUMNS for key in record)


def _from_columns(document: Json) -> list[Json] | None:
    """Ragas' `{"question": [...], "answer": [...]}`, and what pandas' `to_json` writes."""
    names, columns = document.get("columns"), list(document.values())
    if type(names) is list and type(lines := document.get("data")) is list:
        fits = all(type(line) is list and len(line) == len(names) for line in lines)
        return [dict(zip(map(str, names), line, strict=True)) for line in lines] if fits else None
    if len(columns) < 2 and not _names_a_field(document):
        return None
    if all(type(column) is dict and column.keys() == columns[0].keys() for column in columns):
        by_index = _names_a_field(document) and not _names_a_field(columns[0])
        return [{name: document[name][key] for name in document} for key in columns[0]] if by_index else None
    if all(type(column) in (list, tuple) and len(column) == len(columns[0]) for column in columns):
        return [dict(zip(document, cells, strict=True)) for cells in zip(*columns, strict=True)]
    return None
