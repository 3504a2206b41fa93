"""Records from JSON Lines, which stream, and from JSON documents."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import orjson

from ragbench.errors import RagbenchError
from ragbench.formats import streams
from ragbench.formats.limits import MAX_ROW_CHARACTERS, TOO_DEEP
from ragbench.formats.streams import OnBadLine, Records, refuse
from ragbench.formats.values import BadValue, plain, shown


def json_values(path: Path, encoding: str | None, on_bad_line: OnBadLine) -> Iterator[tuple[str, Any]]:
    """Each top-level value with its place. The first line tells the two layouts apart, as suffixes do not."""
    with streams.open_text(path, encoding) as file:
        number, first = 1, file.readline(MAX_ROW_CHARACTERS + 1)
        while first.isspace():
            number, first = number + 1, file.readline(MAX_ROW_CHARACTERS + 1)
        if _opens_a_document(first, path):
            yield from _documents("\n" * (number - 1) + streams.rest_of(file, path, encoding, first), path)
            return
        if len(first) > MAX_ROW_CHARACTERS:
            raise RagbenchError(f"{path} line {number}: {streams.row_too_long()}")
        lines = chain([first], streams.bounded_lines(file, path, number + 1))
        yield from _lines(enumerate(lines, number), str(path), encoding, on_bad_line)


def _opens_a_document(line: str, path: Path) -> bool:
    line = line.strip()
    if line == "{" or re.match(r"\[\s*(\{|\]|$)", line):
        return True
    is_whole = line.endswith("}") and line.count("{") == line.count("}")
    return streams.suffix_of(path) == ".json" and not is_whole


def _lines(
    lines: Iterable[tuple[int, str]], name: str, encoding: str | None, on_bad_line: OnBadLine
) -> Records:
    for number, line in lines:
        try:
            value = orjson.loads(line)
        except orjson.JSONDecodeError:
            # Files that were joined together keep their byte-order marks.
            if not (line := line.strip("\ufeff\x1a \t\r\n")):
                continue
            if problem := streams.decoding_problem(line, encoding):
                refuse(f"{name} line {number}: {problem}", on_bad_line)
                continue
            try:
                value = _with_nan(line)
            except BadValue as error:
                refuse(f"{name} line {number}: {error}.", on_bad_line)
                continue
        yield f"{name} line {number}", value


def _with_nan(line: str) -> Any:
    """Python writes NaN for a missing score, and only its own parser reads that back."""
    try:
        return plain(json.loads(line))
    except json.JSONDecodeError as error:
        raise BadValue(f"{_not_json(error)}. Each line holds one whole object") from None
    except RecursionError:
        raise BadValue(TOO_DEEP) from None
    except ValueError:
        raise BadValue("holds a number with thousands of digits") from None


def _not_json(error: json.JSONDecodeError) -> str:
    near = shown(error.doc[max(0, error.pos - 20) : error.pos + 20])
    return f"not valid JSON near {near} ({error.msg.lower()}, column {error.colno})"


def _documents(text: str, path: Path) -> Iterator[tuple[str, Any]]:
    """One document, or several in a row, as jq and OpenTelemetry's console exporter write them."""
    decoder, filled = json.JSONDecoder(), re.compile(r"[^\s\x1a]")
    position, counted_to, line = 0, 0, 1
    while start := filled.search(text, position):
        is_first = position == 0
        line += text.count("\n", counted_to, start.start())
        counted_to = start.start()
        try:
            value, position = decoder.raw_decode(text, start.start())
            is_only = is_first and not filled.search(text, position)
            # The rows inside a single document are checked one by one, so that a message can name them.
            value = value if is_only else plain(value)
        except json.JSONDecodeError as error:
            raise RagbenchError(f"{path} line {error.lineno}: {_not_json(error)}.") from None
        except RecursionError:
            raise RagbenchError(f"{path}: {TOO_DEEP}.") from None
        except (BadValue, ValueError) as error:
            raise RagbenchError(f"{path}: {error}.") from None
        yield f"{path} line {line}", value
