"""`sql-result`: the answer is a query, and is right when it returns what the right query does."""

import re
import sqlite3
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from ragbench.errors import CaseError, RagbenchError, counted
from ragbench.grading.assertions.assertion import Assertion
from ragbench.grading.assertions.verdict import Verdict, expected, yes_or_no
from ragbench.model import Row

# Work is counted in the database's own steps, not in seconds, so that a busy machine gives the same verdict.
MAX_STEPS = 500_000_000
MAX_RESULT_BYTES = 100_000_000
_STEPS_BETWEEN_CHECKS = 100_000
_READING = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}
# Opening an R-tree prepares these, and the read-only connection refuses to run them.
_PREPARED = {sqlite3.SQLITE_INSERT, sqlite3.SQLITE_UPDATE, sqlite3.SQLITE_DELETE}
# Full-text tables ask for the first two.
_PRAGMAS = {"data_version", "page_size", "table_info", "table_xinfo", "table_list", "foreign_key_list"}


def check_database(path: Path) -> None:
    try:
        _execute(path, "SELECT count(*) FROM sqlite_master")
    except sqlite3.Error as error:
        raise RagbenchError(f"sql-result: {path} cannot be read as a SQLite database ({error}).") from None


def same_result(assertion: Assertion, row: Row, database: Path) -> Verdict:
    try:
        right = [
            (query, _execute(database, query)) for query in map(_query_in, expected(assertion.value, row))
        ]
    except sqlite3.Error as error:
        raise CaseError(f"the right query fails: {error}") from None
    try:
        found = _execute(database, _query_in(row.answer or ""))
    except sqlite3.Error as error:
        return yes_or_no(False, f"the answer's query fails: {error}")
    wanted = len(right[0][1])
    fault = (
        "with other values than the right query's" if len(found) == wanted else f"not the right {wanted:,}"
    )
    reason = f"the query returns {counted(len(found), 'row')}, {fault}"
    for query, rows in right:
        if Counter(rows) == Counter(found):
            ordered = _sorts(query) if assertion.ordered is None else assertion.ordered
            if rows == found or not ordered:
                return yes_or_no(True, f"the query returns the right {counted(len(rows), 'row')}")
            reason = "the query returns the right rows in another order"
    return yes_or_no(False, reason)


def _query_in(text: str) -> str:
    """The last fenced block, or else the whole text."""
    blocks = re.findall(r"(?i)```[ \t]*+(?:[\w+-]*+[ \t\r]*+\n|sql(?:ite)? )?((?:[^`]++|`(?!``))*+)```", text)
    return blocks[-1] if blocks else text


def _execute(path: Path, query: str) -> list[tuple[Any, ...]]:
    """In a thread that gets no signals: in a callback, sqlite3 would turn Ctrl-C into a failed query."""
    with ThreadPoolExecutor(1) as apart:
        return apart.submit(_read, path, query).result()


def _read(path: Path, query: str) -> list[tuple[Any, ...]]:
    checks = count(_STEPS_BETWEEN_CHECKS, _STEPS_BETWEEN_CHECKS)
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as db:
        # Read-only alone would still let ATTACH and VACUUM INTO write other files.
        db.set_authorizer(_authorise)
        db.set_progress_handler(lambda: next(checks) > MAX_STEPS, _STEPS_BETWEEN_CHECKS)
        db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_RESULT_BYTES // 10)
        db.text_factory = partial(str, encoding="utf-8", errors="surrogateescape")
        try:
            return _rows_of(db.execute(query))
        except sqlite3.OperationalError as error:
            if getattr(error, "sqlite_errorname", None) != "SQLITE_INTERRUPT":
                raise
            raise sqlite3.Error(f"it takes over {MAX_STEPS:,} steps") from None


def _authorise(action: int, name: str | None, *_: str | None) -> int:
    harmless_pragma = action == sqlite3.SQLITE_PRAGMA and str(name).lower() in _PRAGMAS
    allowed = action in _READING or action in _PREPARED or harmless_pragma
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY


def _rows_of(cursor: sqlite3.Cursor) -> list[tuple[Any, ...]]:
    if cursor.description is None:
        raise sqlite3.Error("it holds no query")
    rows, size = [], 0
    for record in cursor:
        rows.append(tuple(map(_comparable, record)))
        size += 50 + sum(len(cell) if isinstance(cell, str | bytes) else 8 for cell in record)
        if size > MAX_RESULT_BYTES:
            raise sqlite3.Error(f"its result is over {MAX_RESULT_BYTES // 10**6} MB")
    return rows


def _comparable(cell: Any) -> Any:
    """Sums of the same floats differ in their last digits with the order of adding."""
    return float(f"{cell:.12g}") if isinstance(cell, float) and not cell.is_integer() else cell


def _sorts(query: str) -> bool:
    """Whether ORDER BY stands outside all brackets, strings and comments."""
    bare = re.sub(r"""(?s)'[^']*+'|"[^"]*+"|`[^`]*+`|\[[^]]*+]|--[^\n]*+|/\*.*?(?:\*/|$)""", " ", query)
    depth = 0
    for token in re.findall(r"(?i)[()]|\border\s+by\b", bare):
        depth += {"(": 1, ")": -1}.get(token, 0)
        if depth == 0 and token[0] in "oO":
            return True
    return False
