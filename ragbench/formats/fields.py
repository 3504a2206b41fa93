"""How the value of each field is read."""

from collections.abc import Callable
from functools import partial
from typing import Any

from ragbench.files import to_json
from ragbench.formats import evidence, values
from ragbench.formats.cells import maybe_structure, split_ids, split_on_bars, split_passages, structure_in
from ragbench.formats.layout import Column, metric_name
from ragbench.formats.names import fold
from ragbench.formats.options import InputSettings, setting
from ragbench.formats.values import Ambiguous, BadValue, expected, is_placeholder, plain, tidy_text
from ragbench.model import Json, as_list

Reader = Callable[[Any], Any]
Splitter = Callable[[str], list[str]]

_ROLES = {"human": "user", "ai": "assistant", "bot": "assistant", "model": "assistant"}


def reader_for(column: Column, options: InputSettings, in_cells: bool) -> Reader:
    """The function that checks a column's values. It returns None for one that is as good as absent."""
    field = column.field
    if field in _ENTRIES:
        entry = partial(_ENTRIES[field], decimal=options.decimal)
        return entry if column.key is not None else partial(_keyed, field, entry)
    if field in _NUMBERS:
        read = partial(_NUMBERS[field], decimal=options.decimal)
        return _unless_placeholder(_with_one_decimal_mark(read) if in_cells and not options.decimal else read)
    if field in _LISTS:
        return partial(_listed, _LISTS[field], _splitter(column, options, in_cells))
    if field == "reference" and column.loose:
        return partial(_unless_links, in_cells)
    if field in ("reference", "slice"):
        split = _split_on(options.list_separator) if field == "slice" else None
        return partial(_one_or_more, split, in_cells or fold(column.name) == "groundtruths")
    if field == "signal" and in_cells:
        return maybe_structure
    return _SCALARS[field]


def _unless_placeholder(read: Reader) -> Reader:
    return lambda value: None if is_placeholder(value) else read(value)


def _with_one_decimal_mark(read: Reader) -> Reader:
    """Beside 830,25 the cell 12.000 is twelve thousand."""
    examples: dict[str, str] = {}

    def checked(value: Any) -> Any:
        result = read(value)
        if type(value) is str and (mark := max(".,", key=value.rfind)) and value.count(mark) == 1:
            examples.setdefault(mark, value)
            if mark != next(iter(examples)):
                raise Ambiguous(
                    f"the column holds both {examples[',']} and {examples['.']}; "
                    f"name the decimal mark with {setting('decimal', ',')}"
                )
        return result

    return checked


def _unless_blank(read: Reader) -> Reader:
    return lambda value: None if type(value) is str and not value.strip() else read(value)


def _split_on(separator: str | None) -> Splitter | None:
    if separator is None:
        return None
    return lambda cell: [piece.strip() for piece in cell.split(separator) if piece.strip()]


def _splitter(column: Column, options: InputSettings, in_cells: bool) -> Splitter | None:
    if column.field in ("history", "assert", "tool_calls"):
        return None
    if options.list_separator:
        return _split_on(options.list_separator)
    if fold(column.name) in ("retrievalcontext", "context"):
        return split_on_bars
    if in_cells and column.field != "gold_quotes":
        return split_passages if column.field == "contexts" else split_ids
    return None


def _listed(read: Reader, split: Splitter | None, value: Any) -> Any:
    if type(value) is str:
        if is_placeholder(value):
            return None
        found = structure_in(value)
        value = found if found is not None else split(value) if split else value
    return read(value if type(value) is list else [value])


def _one_or_more(split: Splitter | None, in_cells: bool, value: Any) -> str | list[str] | None:
    if type(value) is str and in_cells and value.lstrip().startswith("["):
        found = structure_in(value)
        # "[0, 1]" is an answer; "['0', '1']" is two.
        if type(found) is list and all(type(item) is str for item in found):
            value = found
    if type(value) is str and split:
        value = split(value)
    if type(value) is dict and "text" in value:  # SQuAD's `answers`, as Hugging Face serves them
        value = value["text"]
    if type(value) is not list:
        return tidy_text(value) or None
    return [
        one for one in dict.fromkeys(tidy_text(item) for item in value if item is not None) if one
    ] or None


def _unless_links(in_cells: bool, value: Any) -> str | list[str] | None:
    """An app's `references` are as often the sources that it cited."""
    found = _one_or_more(None, in_cells, value)
    if found and all(one.startswith(("http://", "https://")) for one in as_list(found)):
        raise expected("right answers", value)
    return found


def turns(items: list[Any]) -> list[Json]:
    result = []
    for item in items:
        role = item.get("role") or item.get("type") if type(item) is dict else None
        if type(role) is not str or "content" not in item:
            raise expected('a turn, {"role": "user", "content": "..."}', item)
        role = role.strip().lower()
        result.append({"role": _ROLES.get(role, role), "content": tidy_text(_content(item["content"]))})
    return result


def _content(content: Any) -> Any:
    if type(content) is list and all(type(part) is dict for part in content):
        return "\n".join(values.text(part["text"]) for part in content if part.get("text"))
    return "" if content is None else content


def _question(value: Any) -> str | list[Json] | None:
    """The question, or a whole conversation as Ragas gives it."""
    if type(value) is str and value.startswith(("[{'content':", '[{"content":', '[{"role":', "[{'role':")):
        value = structure_in(value)
    return (turns(value) if type(value) is list else tidy_text(value)) or None


def _assertions(items: list[Any]) -> list[Json]:
    for item in items:
        if type(item) is not dict:
            raise expected('an assertion, such as {"type": "contains", "value": "..."}', item)
    # A frame gives every assertion the keys of all the others.
    return [{key: value for key, value in item.items() if value is not None} for item in plain(items)]


def _needs(value: Any) -> str:
    word = tidy_text(value).lower()
    if word not in ("all", "any"):
        raise expected('"all" or "any"', value)
    return word


def _error(value: Any) -> str | None:
    if not value or is_placeholder(value) or str(value).strip().lower() in ("false", "0", "no"):
        return None
    return _as_text(value)


def _as_text(value: Any) -> str:
    return to_json(plain(value)).decode().rstrip() if type(value) in (dict, list) else values.text(value)


def _label(value: Any, decimal: str | None) -> float | None:
    if is_placeholder(value):
        return None
    try:
        return int(values.boolean(value))
    except BadValue:
        raise expected("a verdict, 0 or 1", value) from None


def _score(value: Any, decimal: str | None) -> float | None:
    if is_placeholder(value):
        return None
    if str(value).strip().lower() in ("true", "false"):
        return float(values.boolean(value))
    return values.number(value, decimal)


def _usage(value: Any, decimal: str | None) -> Any:
    return int(value) if type(value) is str and value.isdecimal() and len(value) < 16 else plain(value)


def _metadata(value: Any, decimal: str | None) -> Any:
    return plain(value) if type(value) in (list, dict) else value


def _keyed(field: str, entry: Reader, value: Any) -> Json | None:
    if is_placeholder(value):
        return None
    found = maybe_structure(value)
    if type(found) is not dict:
        if field == "metadata":
            return {field: entry(value)}
        raise expected('keys and values, such as {"name": 1}', value)
    if field in ("labels", "scores"):
        found = {metric_name(key): item for key, item in found.items()}
    read = {key: None if item is None else entry(item) for key, item in found.items()}
    return {key: item for key, item in read.items() if item is not None} if field == "labels" else read


_ENTRIES: dict[str, Callable[..., Any]] = {
    "labels": _label,
    "scores": _score,
    "usage": _usage,
    "metadata": _metadata,
}

_NUMBERS: dict[str, Callable[..., Any]] = {
    "weight": values.positive,
    "threshold": values.share,
    "retrieved": values.count,
    "window": values.count,
    "latency_ms": values.not_negative,
    "cost": values.not_negative,
}

_LISTS: dict[str, Reader] = {
    "history": turns,
    "gold": evidence.gold,
    "gold_ids": evidence.gold,
    "gold_quotes": evidence.gold_quotes,
    "contexts": evidence.passages,
    "context_ids": lambda items: [values.identifier(item) for item in items],
    "assert": _assertions,
    "citations": plain,
    "tool_calls": plain,
}

_SCALARS: dict[str, Reader] = {
    "id": _unless_blank(values.identifier),
    "question": _question,
    "needs": _unless_placeholder(_needs),
    "answerable": _unless_placeholder(values.boolean),
    "group": _unless_blank(tidy_text),
    "answer": values.text,
    "model": _unless_blank(tidy_text),
    "error": _error,
    "time": _unless_placeholder(tidy_text),
    "signal": plain,
    "arm": _unless_blank(tidy_text),
    "prompt": _as_text,
}
