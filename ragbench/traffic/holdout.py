"""Keeping the holdout unseen: each use is asked for and recorded, and leaks of its questions are refused."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ragbench.cache import digest
from ragbench.errors import RagbenchError, counted, some_of
from ragbench.files import to_json
from ragbench.model import Json, Row
from ragbench.traffic.lock import DEV, HOLDOUT, LOCK, USES, is_holdout, now, plain, verified_holdout

# Any prompt may hold "opening hours" by chance. In bytes, since a Chinese character says more than a letter.
_SHORTEST_LEAK_BYTES = 16
_LARGEST_PROMPT_BYTES = 1_000_000
_RECORDED_PROMPTS = 20
_DATA_KEYS = ("corpus", "cases", "dataset")
_PYTHON_CALL = re.compile(r"([\w./-]+?)(?:\.py)?:[\w.]+")


def guard_holdout(
    cases_path: Path | None, cases: Iterable[Row], *, release: bool, config: Json, base: Path
) -> list[str]:
    """Call before evaluating `cases`. Returns notes for the report; reads nothing when no lock is near."""
    if cases_path is None:
        return []
    path = cases_path.resolve()
    beside = (path.parent / LOCK).exists()
    folders = [path.parent] if beside else [lock.parent for lock in _locks_under(base)]
    if not folders:
        return []
    questions: list[str] = []
    prompts: list[str] = []
    for row in cases:
        questions.append(plain(row.question))
        if row.prompt and len(prompts) < _RECORDED_PROMPTS:
            prompts.append(plain(row.prompt))
    notes = []
    for folder in folders:
        held = _questions(verified_holdout(folder))
        shared = [held[question] for question in questions if question in held]
        # A copy of the holdout, or outputs recorded on it, is the holdout.
        in_use = is_holdout(path) or 2 * len(shared) > len(questions)
        if beside or in_use:
            _refuse_leaks(folder, held, _config_texts(config, base))
            notes += _notes_on_recorded_prompts(held, prompts)
        if beside and (in_use or path.name == DEV):
            _refuse_overlap(folder, held)
        if in_use:
            notes.append(_record_use(folder, cases_path, release, config))
        elif shared:
            notes.append(
                f"{cases_path.name} holds {counted(len(set(shared)), 'question')} of the locked "
                f"{folder.name}/{HOLDOUT} ({some_of(sorted(set(shared)))}). Do not tune on them."
            )
    return notes


def _locks_under(base: Path) -> list[Path]:
    return sorted([*base.glob(LOCK), *base.glob(f"*/{LOCK}")])


def _questions(records: list[Json]) -> dict[str, str]:
    return {plain(str(record.get("question", ""))): str(record.get("id")) for record in records}


def _refuse_overlap(folder: Path, held: dict[str, str]) -> None:
    from ragbench.formats.rows import read_rows

    for row in read_rows(folder / DEV) if (folder / DEV).exists() else ():
        if name := held.get(plain(row.question)):
            raise RagbenchError(
                f'{row.where}: the question of holdout case "{name}" has leaked into the dev set. '
                f"Remove the line. If you tuned on it, {_retire(folder, name)}"
            )


def _retire(folder: Path, name: str) -> str:
    return f"retire the case: ragbench sample LOG --out {folder} --rotate --retire {name}"


def _held_in(text: str, held: dict[str, str]) -> list[str]:
    return [
        name
        for question, name in held.items()
        if len(question.encode()) >= _SHORTEST_LEAK_BYTES and question in text
    ]


def _refuse_leaks(folder: Path, held: dict[str, str], texts: Iterable[tuple[str, str]]) -> None:
    for where, text in texts:
        if names := _held_in(plain(text), held):
            raise RagbenchError(
                f"{where}: the question of holdout case {some_of(names)} has leaked into this prompt. "
                f"Take it out, or {_retire(folder, names[0])}"
            )


def _notes_on_recorded_prompts(held: dict[str, str], prompts: list[str]) -> list[str]:
    """A question that nearly every recorded prompt holds is part of their template."""
    found = [name for prompt in prompts for name in _held_in(prompt, held)]
    names = sorted(name for name in set(found) if found.count(name) > max(2, 0.8 * len(prompts)))
    note = f"The question of holdout case {some_of(names)} has leaked into the recorded prompts. Retire it."
    return [note] if names else []


def _strings(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, dict | list):
        for name, inner in value.items() if isinstance(value, dict) else enumerate(value):
            if key or name not in _DATA_KEYS:
                yield from _strings(inner, f"{key}.{name}" if key else str(name))


def _config_texts(config: Json, base: Path) -> Iterator[tuple[str, str]]:
    """Every string of the config, and every prompt file or Python module that one of them names."""
    for key, text in _strings(config):
        yield f"config key {key}", text
        call = _PYTHON_CALL.fullmatch(text) if len(text) < 250 else None
        path = base / (call[1].replace(".", "/") + ".py" if call else text)
        # Unlike Path.is_file, this takes any text for a name. Recorded outputs hold questions by design.
        if os.path.isfile(path) and (call or ".retriever" not in key):  # noqa: PTH113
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
