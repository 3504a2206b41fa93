"""The holdout's lock: hashes of its cases, in a versioned file that every later release must open."""

import hashlib
import json
import unicodedata
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from ragbench.errors import RagbenchError, some_of
from ragbench.files import to_json, write_file
from ragbench.model import Json

DEV, HOLDOUT, RETIRED = "dev.jsonl", "holdout.jsonl", "retired.jsonl"
LOCK, USES = "holdout.lock.json", "holdout.uses.jsonl"


class LockedCase(BaseModel):
    question: str
    content: str


class Lock(BaseModel):
    format: Literal[1] = 1
    cases: dict[str, LockedCase]
    # Each change that ragbench made or accepted: {"date", "event", ...}.
    history: list[Json]


# The three functions below are part of format 1: a change to any of them breaks every existing lock.


def plain(text: str) -> str:
    """Text without case, punctuation, symbols or spacing."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    return "".join(letter for letter in folded if unicodedata.category(letter)[0] in "LMN")


def question_hash(question: str) -> str:
    return hashlib.sha256((plain(question) or question).encode()).hexdigest()


def _content_hash(record: Json) -> str:
    return hashlib.sha256(json.dumps(record, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def _hashed(record: Json) -> LockedCase:
    return LockedCase(question=question_hash(str(record.get("question", ""))), content=_content_hash(record))


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def read_lock(folder: Path) -> Lock:
    path = folder / LOCK
    try:
        return Lock.model_validate_json(path.read_bytes())
    except ValidationError as error:
        problem = error.errors()[0]
        if problem["loc"] == ("format",):
            raise RagbenchError(
                f"{path} has format {problem['input']}, and this release reads format 1. Upgrade ragbench."
            ) from None
        raise RagbenchError(f"{path} is damaged. Restore it from version control.") from None


def write_lock(folder: Path, records: Iterable[Json], event: str, **details: object) -> None:
    """Lock `records` as the holdout, and add the event to the lock's history."""
    history = read_lock(folder).history if (folder / LOCK).exists() else []
    lock = Lock(
        cases={str(record.get("id")): _hashed(record) for record in records},
        history=[*history, {"date": now(), "event": event, **details}],
    )
    write_file(folder / LOCK, to_json(lock.model_dump(), indent=True))


def holdout_records(folder: Path) -> list[Json]:
    """The holdout as written, apart from the row reader, whose rules may change between releases."""
    path = folder / HOLDOUT
    if not path.is_file():
        raise RagbenchError(f"{path} is missing, though {LOCK} locks it. Restore it from version control.")
    records = []
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        try:
            if line.strip():
                records.append({**json.loads(line)})
        except (ValueError, TypeError):
            raise RagbenchError(
                f"{path} line {number}: the holdout was edited, and this is no longer a JSON object. "
                "Restore it from version control."
            ) from None
    return records


def edits(lock: Lock, records: list[Json]) -> dict[str, list[str]]:
    """The ids that were changed, added or removed. The order of lines and keys, and spacing, are no edit."""
    found: dict[str, list[str]] = {"changed": [], "added": []}
    unseen = dict(lock.cases)
    for record in records:
        name = str(record.get("id"))
        locked = unseen.pop(name, None)
        if locked != _hashed(record):
            found["changed" if locked else "added"].append(name)
    return {kind: ids for kind, ids in {**found, "removed": list(unseen)}.items() if ids}


def verified_holdout(folder: Path) -> list[Json]:
    """The holdout's records, or an error if they are not the ones that were locked."""
    lock, records = read_lock(folder), holdout_records(folder)
    if found := edits(lock, records):
        what = "; ".join(f"{kind}: {some_of(ids)}" for kind, ids in found.items())
        raise RagbenchError(
            f"{folder / HOLDOUT} was edited after it was locked ({what}). Restore it, or put the edits "
            f"on record with: ragbench label {folder / HOLDOUT} --accept-edits"
        )
    return records


def is_holdout(path: Path) -> bool:
    path = path.resolve()
    return path.name == HOLDOUT and path.with_name(LOCK).exists()
