"""Single values, checked. Each function returns the value in its one form, or raises `BadValue`."""

import datetime
import math
import re
import reprlib
from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal
from pathlib import PurePath
from typing import Any
from unicodedata import normalize
from uuid import UUID

from ragbench.formats.limits import MAX_DEPTH, MAX_ROW_CHARACTERS, TOO_DEEP
from ragbench.formats.options import setting

YES = frozenset({"true", "t", "yes", "y", "1", "1.0", "pass"})
NO = frozenset({"false", "f", "no", "n", "0", "0.0", "fail"})
_PLACEHOLDERS = frozenset({"", "-", "–", "—", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "\\n"})


class BadValue(Exception):
    """What is wrong with a value and how to mend it. The reader adds the file, line and field."""


class Ambiguous(BadValue):
    """A value that fits its field in two ways."""


def shown(value: Any) -> str:
    """A value as a message quotes it: short, with control characters spelt out."""
    written = repr(value[:61]) if isinstance(value, str) else reprlib.repr(value)
    return written if len(written) <= 62 else f"{written[:60]}…"


def expected(what: str, value: Any) -> BadValue:
    return BadValue(f"expected {what}, but found {shown(value)}")


def is_placeholder(value: Any) -> bool:
    """Whether this is how people and programs write "no value" where a number or a list belongs."""
    return type(value) is str and value.strip().lower() in _PLACEHOLDERS


def plain(value: Any, depth: int = 0) -> Any:
    """A Python value as JSON would hold it. NaN and pandas' other missing values become None."""
    if isinstance(value, str):
        return _encodable(str.__str__(value))
    if value is None or type(value) is bool:
        return value
    if isinstance(value, float | Decimal):
        return None if math.isnan(value) else float(value)
    if isinstance(value, int):
        return int(value) if -(2**63) <= value < 2**64 else str(value)
    if depth > MAX_DEPTH:
        raise BadValue(TOO_DEEP)
    if isinstance(value, list | tuple):
        return [plain(item, depth + 1) for item in value]
    if isinstance(value, Mapping):
        return {_encodable(str(key)): plain(item, depth + 1) for key, item in value.items()}
    return _plain_object(value, depth)


def _plain_object(value: Any, depth: int) -> Any:
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, UUID | PurePath):
        return str(value)
    if isinstance(value, set | frozenset):
        return plain(sorted(value, key=str), depth)
    return plain(value.tolist(), depth) if hasattr(value, "tolist") else value


def _encodable(value: str) -> str:
    if len(value) > MAX_ROW_CHARACTERS:
        raise BadValue(f"longer than the limit of {MAX_ROW_CHARACTERS:,} characters for one row; split it")
    if not value.isascii():
        try:
            value.encode()
        except UnicodeEncodeError as error:
            raise BadValue(
                f"holds half of a character, the lone surrogate {value[error.start]!r}; "
                "remove it, or export the text again without cutting it there"
            ) from None
    return value


def text(value: Any) -> str:
    """Text exactly as given. A spreadsheet stores the answer 42 as a number."""
    if type(value) is str:
        return value
    if type(value) is bool:
        return str(value).lower()
    if type(value) in (int, float):
        return str(value).removesuffix(".0")
    raise expected("text", value)


def tidy_text(value: Any) -> str:
    """Text that nothing points into: trimmed, with composed accents and Unix line ends."""
    return normalize("NFC", text(value).strip().replace("\r\n", "\n"))


def identifier(value: Any) -> str:
    if type(value) is str:
        value = normalize("NFC", value.strip())
        if not value:
            raise BadValue("an id is empty")
        if "E+" in value and re.fullmatch(r"\d[.,]\d+E\+\d+", value):
            raise BadValue(f"a spreadsheet has rounded the id {value}; format the column as text")
        return value
    # pandas turns whole numbers into floats. Past 2**53 these have lost digits.
    if type(value) is int or (type(value) is float and value.is_integer() and abs(value) < 2**53):
        return str(int(value))
    raise expected("an id (text in quotation marks, or a whole number)", value)


def boolean(value: Any) -> bool:
    word = str(value).strip().lower()
    if word not in YES and word not in NO:
        raise expected("true or false", value)
    return word in YES


def number(value: Any, decimal: str | None = None) -> float:
    if type(value) in (int, float) and math.isfinite(value):
        return float(value)
    if type(value) is str:
        with suppress(ValueError):
            if math.isfinite(result := float(_with_decimal_point(value, decimal))):
                return result
    raise expected("a number", value)


def _with_decimal_point(cell: str, decimal: str | None) -> str:
    cell = normalize("NFKC", cell).strip().replace("−", "-")
    if decimal != "," and "," not in cell and cell.replace(".", "", 1).isdecimal():
        return cell
    if decimal is None and re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", cell):
        raise Ambiguous(
            f"in {cell} the comma may mark decimals or thousands; "
            f"write it without the comma, or name the decimal mark with {setting('decimal', '.')}"
        )
    for mark in decimal or ".,":
        grouping = re.escape(".,'’ ".replace(mark, ""))
        if re.fullmatch(
            rf"[+-]?([1-9]\d{{0,2}}([{grouping}]\d{{3}})+|\d*)([{mark}]\d*)?([eE][+-]?\d+)?", cell
        ):
            return re.sub(f"[{grouping}]", "", cell).replace(mark, ".")
    raise ValueError(cell)


def not_negative(value: Any, decimal: str | None = None) -> float:
    result = number(value, decimal)
    if result < 0:
        raise expected("a number of 0 or more", value)
    return result


def positive(value: Any, decimal: str | None = None) -> float:
    result = number(value, decimal)
    if result <= 0:
        raise expected("a number above 0", value)
    return result


def share(value: Any, decimal: str | None = None) -> float:
    result = number(value, decimal)
    if not 0 <= result <= 1:
        raise expected("a number from 0 to 1", value)
    return result


def whole(value: Any, decimal: str | None = None) -> int:
    result = number(value, decimal)
    if not result.is_integer() or abs(result) >= 2**31:
        raise expected("a whole number", value)
    return int(result)


def count(value: Any, decimal: str | None = None) -> int:
    result = value if type(value) is int and value < 2**31 else whole(value, decimal)
    if result < 0:
        raise expected("a whole number of 0 or more", value)
    return result
