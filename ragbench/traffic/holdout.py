"""Keeping the holdout unseen: each use is asked for and recorded, and leaks of its questions are refused."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ragbench.cache import digest
from ragbench.errors import RagbenchError, counted, some_of
from ragbench.files import to_json
from ragbench.formats.rows import read_rows
from ragbench.model import Json, Row
from ragbench.traffic.lock import (
    DEV,
    HELD_OUT,
    HOLDOUT,
    LOCK,
    USES,
    is_holdout,
    now,
    plain,
    question_hash,
    read_lock,
    verified_holdout,
)

# Any prompt may hold "opening hours" by chance. In bytes, since a Chinese character says more than a letter.
_SHORTEST_LEAK_BYTES = 16
_LARGEST_PROMPT_BYTES = 1_000_000
_RECORDED_PROMPTS = 20
_DATA_KEYS = frozenset({"corpus", "cases", "dataset", "retriever"})
_PYTHON_CALL = re.compile(r"([\w./-]+?)(?:\.py)?:[\w.]+")


def guard_holdout(
    cases_path: Path | None, cases: Iterable[Row], *, release: bool, config: Json, base: Path
) -> list[str]:
    """Call before evaluating `cases`. Returns notes for the report; reads nothing when no lock is near."""
    if cases_path is None:
        return []
    path = cases_path.resolve()
    beside = (path.parent / LOCK).exists()
    locks = [path.parent / LOCK] if beside else sorted([*base.glob(LOCK), *base.glob(f"*/{LOCK}")])
    if not locks:
        return []
    seen, notes = _Cases.of(cases), []
    for folder in (lock.parent for lock in locks):
        held = {case.question: name for name, case in read_lock(folder).cases.items()}
        shared = sorted(held[question] for question in held.keys() & seen.questions)
        # Cases copied from the holdout, or outputs recorded on it, are the holdout. Its log is not.
        copied = not seen.marked.isdisjoint(held) or 2 * len(shared) > len(seen.questions)
        in_use = path == (folder / HOLDOUT).resolve() or copied
        if in_use or path == folder / DEV:
            _refuse_overlap(folder, held)
        if in_use or beside:
            notes += _check_prompts(folder, in_use, _config_texts(config, base), seen.prompts)
        if in_use:
            notes.append(_record_use(folder, cases_path, release, config))
        elif shared:
            notes.append(
                f"{cases_path.name} holds {counted(len(shared), 'question')} of the locked "
                f"{folder.name}/{HOLDOUT} ({some_of(shared)}). Do not tune on them."
            )
    return notes


@dataclass(slots=True)
class _Cases:
    """Hashes of their questions, of those that are marked as held out, and the first recorded prompts."""

    questions: set[str]
    marked: set[str]
    prompts: list[str]

    @classmethod
    def of(cls, rows: Iterable[Row]) -> _Cases:
        seen = cls(set(), set(), [])
        for row in rows:
            seen.questions.add(question := question_hash(row.question))
            if row.metadata.get(HELD_OUT):
                seen.marked.add(question)
            if row.prompt and len(seen.prompts) < _RECORDED_PROMPTS:
                seen.prompts.append(row.prompt)
        return seen


def _refuse_overlap(folder: Path, held: dict[str, str]) -> None:
    for row in read_rows(folder / DEV) if (folder / DEV).exists() else ():
        if name := held.get(question_hash(row.question)):
            raise RagbenchError(
                f'{row.where}: the question of holdout case "{name}" has leaked into the dev set. '
                f"Remove the line. If you tuned on it, {_retire(folder, name)}"
            )


def _retire(folder: Path, name: str) -> str:
    return f"retire the case: ragbench sample LOG --out {folder} --rotate --retire {name}"


def _check_prompts(
    folder: Path, in_use: bool, configured: Iterable[tuple[str, str]], recorded: list[str]
) -> list[str]:
    """Work on the dev set goes on where the holdout is edited, or kept from developers."""
    try:
        records = verified_holdout(folder)
    except RagbenchError as error:
        if in_use:
            raise
        return [f"Prompts were not checked for leaks. {error}"]
    questions = {str(record.get("id")): plain(str(record.get("question", ""))) for record in records}

    def held_in(text: str) -> list[str]:
        letters = plain(text)
        found = (name for name, question in questions.items() if question in letters)
        return [name for name in found if len(questions[name].encode()) >= _SHORTEST_LEAK_BYTES]

    for where, text in configured:
        if names := held_in(text):
            raise RagbenchError(
                f"{where}: the question of holdout case {some_of(names)} has leaked into this prompt. "
                f"Take it out, or {_retire(folder, names[0])}"
            )
    # A question that nearly every recorded prompt holds is part of their template.
    counts = Counter(name for prompt in recorded for name in held_in(prompt))
    names = [name for name, count in counts.items() if count > max(2, 0.8 * len(recorded))]
    note = f"The question of holdout case {some_of(names)} has leaked into the recorded prompts. Retire it."
    return [note] if names else []


def _strings(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, dict | list):
        for name, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _strings(inner, f"{key}.{name}" if key else str(name))


def _config_texts(config: Json, base: Path) -> Iterator[tuple[str, str]]:
    """Every string of the config, and every prompt file or Python module that one of them names."""
    strings = list(_strings(config))
    # Cases, recorded rankings and a corpus of FAQs hold questions by design.
    data = {text for key, text in strings if not _DATA_KEYS.isdisjoint(key.split("."))}
    for key, text in strings:
        yield f"config key {key}", text
        call = _PYTHON_CALL.fullmatch(text) if len(text) < 250 else None
        path = base / (call[1].replace(".", "/") + ".py" if call else text)
        # Unlike Path.is_file, this takes any text for a name.
        if (call or text not in data) and os.path.isfile(path):  # noqa: PTH113
            with path.open(encoding="utf-8", errors="replace") as file:
                yield str(path), file.read(_LARGEST_PROMPT_BYTES)


def _record_use(folder: Path, cases_path: Path, release: bool, config: Json) -> str:
    if not release:
        what = "is" if is_holdout(cases_path) else f"holds the questions of {folder / HOLDOUT}, which is"
        raise RagbenchError(
            f"{cases_path} {what} a locked holdout, kept for release decisions. Develop on "
            f"{folder / DEV}, or add --release, which records this use in {USES}."
        )
    use = {"date": now(), "cases": cases_path.name, "config_hash": digest(config), "config": config}
    with (folder / USES).open("ab") as uses:
        uses.write(to_json(use))
    count = len((folder / USES).read_bytes().splitlines())
    return f"This is use {count} of the locked holdout. {USES} lists them all."
