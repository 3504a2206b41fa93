"""Which column gives which field."""

from functools import lru_cache
from typing import Any, NamedTuple

from ragbench.formats import names
from ragbench.formats.names import fold
from ragbench.formats.values import shown
from ragbench.model import Json

_GUARDED = {name: field for name, field in names.ROW_SPELLINGS.items() if field in names.GUARDED_FIELDS}
_LOOSE = frozenset(map(fold, names.LOOSE_NAMES))


class Column(NamedTuple):
    name: str
    field: str
    # For a keyed field, the one entry that this column holds.
    key: str | None = None
    # The steps inside the column's value, for --map question=request.query.
    path: tuple[str, ...] = ()
    # A value that does not fit the field is metadata.
    loose: bool = False
    # For an unknown column, the fields that the row lacks and that it may be meant for.
    resembles: tuple[str, ...] = ()


@lru_cache(maxsize=1024)
def find_column(wanted: str, columns: tuple[str, ...]) -> tuple[str, tuple[str, ...]] | None:
    """The column that --map names, with the path inside it."""
    by_name = {fold(column): column for column in columns} | {column: column for column in columns}
    first, *path = wanted.split(".")
    for name, steps in ((wanted, []), (fold(wanted), []), (first, path)):
        if name in by_name:
            return by_name[name], tuple(steps)
    return None


def value_at(value: Any, path: tuple[str, ...]) -> Any:
    for step in path:
        if type(value) is list and step.removeprefix("-").isdecimal():
            value = value[int(step)] if -len(value) <= int(step) < len(value) else None
        else:
            value = value.get(step) if type(value) is dict else None
    return value


def holds(record: Json, wanted: str) -> bool:
    found = find_column(wanted, tuple(record))
    return found is not None and (not found[1] or value_at(record[found[0]], found[1]) is not None)


def row_layout(columns: tuple[str, ...], mapping: dict[str, str], taken: set[str]) -> list[Column]:
    """Every column with its field, or else as metadata. Other rows give the `taken` fields through --map."""
    layout = _mapped(columns, mapping)
    mapped_columns = {column.name for column in layout if not column.path}
    mapped_fields = taken | {column.field for column in layout if column.key is None}
    unread = [name for name in columns if name not in mapped_columns]
    named = [column for name in unread if (column := _by_name(name)) and column.field not in mapped_fields]
    layout += _preferred(named)

    fields = taken | {column.field for column in layout}
    fallbacks = _fallbacks(_without(unread, layout), layout, fields)
    layout += [Column(name, field, loose=fold(name) in _LOOSE) for field, name in fallbacks.items()]
    given = {names.PARTS.get(field, field) for field in (*fields, *fallbacks)}
    return layout + [
        Column(name, "metadata", name, resembles=_resembled(name, given)) for name in _without(unread, layout)
    ]


def _preferred(named: list[Column]) -> list[Column]:
    """Without the other tools' names for a field that is there under its own."""
    whole = [column for column in named if column.key is None]
    own = {column.field: fold(column.name) for column in whole if fold(column.name) == fold(column.field)}
    if any(column.name == "recorded_scores" for column in whole):
        own["scores"] = fold("recorded_scores")  # a saved run holds the scores that came in beside its own
    return [one for one in named if one.key is not None or own.get(one.field) in (None, fold(one.name))]


def _without(columns: list[str], layout: list[Column]) -> list[str]:
    read = {column.name for column in layout}
    return [name for name in columns if name not in read]


def _mapped(columns: tuple[str, ...], mapping: dict[str, str]) -> list[Column]:
    layout = []
    for target, wanted in mapping.items():
        field, _, key = target.partition(".")
        if target == "metadata":
            kept = (find_column(name, columns) for name in wanted.split(","))
            layout += [Column(found[0], field, found[0]) for found in kept if found]
        elif field in names.ROW_NAMES and (found := find_column(wanted, columns)):
            layout.append(Column(found[0], field, key or None, found[1]))
    return layout


def _by_name(name: str) -> Column | None:
    parent, _, key = name.partition(".")
    field = names.ROW_SPELLINGS.get(fold(parent))
    if field in names.KEYED_FIELDS and key:
        return Column(name, field, key.strip() if field in ("usage", "metadata") else metric_name(key))
    field = names.ROW_SPELLINGS.get(fold(name))
    return Column(name, field, loose=fold(name) in _LOOSE) if field else None


def metric_name(key: str) -> str:
    return key.strip().lower()


def _fallbacks(unread: list[str], layout: list[Column], fields: set[str]) -> dict[str, str]:
    table = dict(names.ROW_FALLBACKS)
    folded = {fold(column.name) for column in layout}
    is_deepeval = any(fold(name) in folded for name in names.DEEPEVAL_NAMES)
    if is_deepeval and not fields & {"gold", "gold_ids"}:
        table["gold_quotes"] = ("context",)
    if not fields & {"answer", "contexts"}:
        table["question"] = ("text",)  # BEIR's queries, and most logs of queries alone
    return names.columns_by_field({field: table[field] for field in table if field not in fields}, unread)


def _resembled(name: str, given: set[str]) -> tuple[str, ...]:
    """The fields that an unknown column may be meant for: none where the row's own fields account for it."""
    if fold(name) == "context":
        is_case = "reference" in given and "answer" not in given
        return () if is_case or given & {"contexts", "gold"} else ("contexts", "gold_quotes")
    if fold(name) == "answers":
        return () if given & {"reference", "answer", "gold"} else ("reference", "answer")
    field = names.misspelt(name, _GUARDED)
    return (field,) if field and names.PARTS.get(field, field) not in given else ()


def column_names(record: Json) -> str:
    return ", ".join(shown(name) for name in list(record)[:20]) or "none"
