"""Telling TREC files from others, and reading qrels."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from ragbench.errors import RagbenchError
from ragbench.formats.streams import bounded_lines, decoding_problem, open_bytes, open_text, suffix_of
from ragbench.model import Gold, Row

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_RUN_LINE = re.compile(rf"\S+\s+(?:[Qq]0\s+\S+\s+\S+\s+\S+|\S+\s+\S+\s+\d+\s+{_NUMBER}\s+\S+)(?:\s|$)")
_QRELS_LINE = re.compile(r"[^\s,]+\s+(?:[Qq]?\d+(?:\.\d+)?)\s+\S+\s+-?\d+(?:\.0+)?$")
_BEIR_HEADER = re.compile(r"query[-_ ]?id\s+(?:corpus|doc)[-_ ]?id\s+\w+$", re.IGNORECASE)
_NEVER_TREC = (".json", ".jsonl", ".ndjson", ".csv", ".parquet", ".xlsx", ".xls", ".ods")


def _first_line(path: Path) -> str:
    if suffix_of(path) in _NEVER_TREC or not path.is_file():
        return ""
    with open_bytes(path) as file:
        lines = (line.strip() for line in file.read(1 << 16).decode("utf-8-sig", "replace").splitlines())
        return next((line for line in lines if line and line[0] not in "#{["), "")[:2000]


def is_trec_run(path: Path) -> bool:
    return bool(_RUN_LINE.match(_first_line(path)))


def is_qrels(path: Path) -> bool:
    line = _first_line(path)
    return bool(_QRELS_LINE.match(line) or _BEIR_HEADER.match(line))


def numbered_lines(path: Path) -> Iterator[tuple[str, str]]:
    """Each line that is neither blank nor a comment, with its place."""
    with open_text(path, None, newline=None) as file:
        for number, line in enumerate(bounded_lines(file, path), 1):
            if problem := decoding_problem(line, None):
                raise RagbenchError(f"{path} line {number}: {problem}")
            if (line := line.strip()) and not line.startswith("#"):
                yield f"{path} line {number}", line


def read_qrels(path: Path) -> list[Row]:
    """`query iteration document grade` lines, or BEIR's three columns."""
    cases: dict[str, Row] = {}
    grades: dict[tuple[str, str], int] = {}
    lines = numbered_lines(path)
    first = list(islice(lines, 1))
    beir = bool(first and _BEIR_HEADER.match(first[0][1]))
    for source in ([] if beir else first, lines):
        for where, line in source:
            query, document, grade = _judgement(line, where, beir)
            if (query, document) not in grades:
                if query not in cases:
                    cases[query] = Row(query, needs="any", where=where)
                cases[query].gold.append(Gold(document, grade))
            if grades.setdefault((query, document), grade) != grade:
                raise RagbenchError(f'{where}: "{document}" has two grades for query "{query}". Keep one.')
    return list(cases.values())


def _judgement(line: str, where: str, beir: bool) -> tuple[str, str, int]:
    # BEIR's ids may hold spaces.
    fields = [field.strip() for field in line.split("\t")] if beir and "\t" in line else line.split()
    if (
        len(fields) in (3, 4)
        and (len(fields) == 4 or beir or "\t" in line)
        and re.fullmatch(r"[-+]?\d{1,9}(\.0*)?", fields[-1])
    ):
        return fields[0], fields[-2], int(float(fields[-1]))
    shape = "query-id corpus-id score" if beir else "query 0 document grade"
    raise RagbenchError(f'{where}: expected "{shape}" with a whole-number grade, but found "{line[:80]}".')
