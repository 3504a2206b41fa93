"""Telling TREC files from others, and reading qrels."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from unicodedata import normalize

from ragbench.errors import RagbenchError
from ragbench.formats.streams import (
    bounded_lines,
    codec_of,
    decoding_problem,
    open_bytes,
    open_text,
    suffix_of,
)
from ragbench.model import Gold, Row

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_RUN_LINE = re.compile(rf"\S+\s+(?:[Qq]0\s+\S+\s+\S+\s+\S+|\S+\s+\S+\s+\d+\s+{_NUMBER}\s+\S+)(?:\s|$)")
_QRELS_LINE = re.compile(rf"[^\s,]+(?:\s+[Qq]?\d+(?:\.\d+)?)?(?:\s+[^\s,]\S*\s+|\t[^\t]+\t){_NUMBER}$")
_QRELS_HEADER = re.compile(
    r"(query[-_ ]?id|qid)(?P<gap>[\s,;])\s*(?P<iteration>(q0|iter\w*)[\s,;]+)?"
    r"((corpus|doc)[-_ ]?id|docno|pid)[\s,;]+(score|rel\w*|label|grade)$",
    re.IGNORECASE,
)
# Not `1 0<tab>a<tab>1` or `1<tab>0 a<tab>1`, which mix their separators.
_TABS_ALONE = re.compile(r"\S+\t(?![Qq]?0 )[^\t]+\t(?:[^\t]+\t)?\S+$")
_GRADE = re.compile(r"[-+]?\d{1,9}(\.0*)?")
_NEVER_TREC = (".json", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".xls", ".ods")


def _first_line(path: Path, encoding: str | None) -> str:
    if suffix_of(path) in _NEVER_TREC or not path.is_file():
        return ""
    with open_bytes(path) as file:
        lines = (
            line.strip() for line in file.read(1 << 16).decode(codec_of(encoding), "replace").splitlines()
        )
        return next((line for line in lines if line and line[0] not in "#{["), "")[:2000]


def _header(line: str) -> re.Match[str] | None:
    return _QRELS_HEADER.match(line.replace('"', ""))


def is_trec_run(path: Path, encoding: str | None = None) -> bool:
    return suffix_of(path) != ".csv" and bool(_RUN_LINE.match(_first_line(path, encoding)))


def is_qrels(path: Path, encoding: str | None = None) -> bool:
    line = _first_line(path, encoding)
    return bool(_header(line) or (suffix_of(path) != ".csv" and _QRELS_LINE.match(line)))


def numbered_lines(path: Path, encoding: str | None) -> Iterator[tuple[str, str]]:
    """Each line that is neither blank nor a comment, with its place."""
    with open_text(path, encoding, newline=None) as file:
        for number, line in enumerate(bounded_lines(file, path), 1):
            if problem := decoding_problem(line, encoding):
                raise RagbenchError(f"{path} line {number}: {problem}")
            if (line := line.strip()) and not line.startswith("#"):
                yield f"{path} line {number}", line


def read_qrels(path: Path, encoding: str | None = None) -> list[Row]:
    """`query iteration document grade` lines, or the same without the iteration, as BEIR has them."""
    cases: dict[str, Row] = {}
    grades: dict[tuple[str, str], int] = {}
    first = _first_line(path, encoding)
    header = _header(first)
    separator = header["gap"] if header else "\t" if _TABS_ALONE.match(first) else " "
    width = 4 if (header["iteration"] if header else len(_fields(first, separator)) == 4) else 3
    for where, line in islice(numbered_lines(path, encoding), bool(header), None):
        query, document, grade = _judgement(_fields(normalize("NFC", line), separator), width, where)
        if (query, document) not in grades:
            if query not in cases:
                cases[query] = Row(query, needs="any", where=where)
            cases[query].gold.append(Gold(document, grade))
        if grades.setdefault((query, document), grade) != grade:
            raise RagbenchError(f'{where}: "{document}" has two grades for query "{query}". Keep one.')
    return list(cases.values())


def _fields(line: str, separator: str) -> list[str]:
    """Under any separator but the space, ids may hold spaces."""
    if separator == " " or separator not in line:
        return line.split()
    fields = next(csv.reader([line], delimiter=separator)) if '"' in line else line.split(separator)
    return [field.strip() for field in fields if field]


def _judgement(fields: list[str], width: int, where: str) -> tuple[str, str, int]:
    if len(fields) == width and _GRADE.fullmatch(fields[-1]):
        return fields[0], fields[-2], int(float(fields[-1]))
    shape = "query document grade" if width == 3 else "query 0 document grade"
    raise RagbenchError(
        f'{where}: expected "{shape}" with a whole-number grade, but found "{" ".join(fields):.80}".'
    )
