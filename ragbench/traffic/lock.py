"""The holdout's lock: hashes of its cases, in a versioned file that every later release must open."""

import hashlib
import json
import unicodedata
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from ragbench.errors import RagbenchError, some_of
from ragbench.files import to_json, write_file
from ragbench.model import Json

DEV, HOLDOUT, RETIRED = "dev.jsonl", "holdout.jsonl", "retired.jsonl"
LOCK, USES = "holdout.lock.json", "holdout.uses.jsonl"
# In the metadata of every holdout case, so that a copy of one is known.
HELD_OUT = "held_out"


# Built at first use, since every run imports this module and few have a lock.
class LockedCase(BaseModel, defer_build=True):
    question: str
    content: str


class Lock(BaseModel, defer_build=True):
    format: Literal[1] = 1
    cases: dict[str, LockedCase]
    # What the holdout is about to become, so that a command killed while replacing it leaves no false edit.
    pending: dict[str, LockedCase] | None = None
    # Each change that ragbench made or accepted: {"date", "event", ...}.
    history: list[Json]


# The hashes are part of format 1: a change to the next four functions breaks every existing lock.


def plain(text: str) -> str:
    """Text without case, punctuation, symbols or spacing."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    return "".join(letter for letter in folded if unicodedata.category(letter)[0] in "LMN") or text


def _sha256(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def question_hash(question: str) -> str:
    return _sha256(plain(question))


def _hashed(record: Json) -> LockedCase:
    return LockedCase(question=question_hash(str(record.get("question", ""))), content=_sha256(record))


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


def write_holdout(folder: Path, content: bytes, event: str, **details: object) -> None:
    """Make `content` the locked holdout, and add the event to the lock's history."""
    cases = {str(record.get("id")): _hashed(record) for record in _records(content, folder / HOLDOUT)}
    history = []
    if (folder / LOCK).exists():
        lock = read_lock(folder)
        history = lock.history
        _write_lock(folder, Lock(cases=lock.cases, pending=cases, history=history))
    write_file(folder / HOLDOUT, content)
    _write_lock(folder, Lock(cases=cases, history=[*history, {"date": now(), "event": event, **details}]))


def _write_lock(folder: Path, lock: Lock) -> None:
    write_file(folder / LOCK, to_json(lock.model_dump(exclude_none=True), indent=True))


def _holdout_bytes(folder: Path) -> bytes:
    path = folder / HOLDOUT
    if not path.is_file():
        raise RagbenchError(f"{path} is missing, though {LOCK} locks it. Restore it from version control.")
    return path.read_bytes()


def _records(content: bytes, path: Path) -> list[Json]:
    """The holdout as written, apart from the row reader, whose rules may change between releases."""
    records = []
    for number, line in enumerate(content.splitlines(), 1):
        try:
            if line.strip():
                records.append({**json.loads(line)})
        except ValueError, TypeError:
            raise RagbenchError(
                f"{path} line {number}: the holdout was edited, and this is no longer a JSON object. "
                "Restore it from version control."
            ) from None
    return records


def _edits(cases: dict[str, LockedCase], records: list[Json]) -> dict[str, list[str]]:
    """The ids that were changed, added or removed. The order of lines and keys, and spacing, are no edit."""
    found: dict[str, list[str]] = {"changed": [], "added": []}
    unseen = dict(cases)
    for record in records:
        name = str(record.get("id"))
        locked = unseen.pop(name, None)
        if locked != _hashed(record):
            found["changed" if locked else "added"].append(name)
    return {kind: ids for kind, ids in {**found, "removed": list(unseen)}.items() if ids}


def verified_holdout(folder: Path) -> list[Json]:
    """The holdout's records, or an error if they are not the ones that were locked."""
    lock, records = read_lock(folder), _records(_holdout_bytes(folder), folder / HOLDOUT)
    if (found := _edits(lock.cases, records)) and (lock.pending is None or _edits(lock.pending, records)):
        what = "; ".join(f"{kind}: {some_of(ids)}" for kind, ids in found.items())
        raise RagbenchError(
            f"{folder / HOLDOUT} was edited after it was locked ({what}). Restore it, or put the edits "
            f"on record with: ragbench label {folder / HOLDOUT} --accept-edits"
        )
    return records


def accept_edits(folder: Path) -> dict[str, list[str]]:
    """Lock the holdout as it now is. The history keeps which cases were edited."""
    content = _holdout_bytes(folder)
    if found := _edits(read_lock(folder).cases, _records(content, folder / HOLDOUT)):
        write_holdout(folder, content, "edited by hand", **found)
    return found


def is_holdout(path: Path) -> bool:
    path = path.resolve()
    return path.name == HOLDOUT and path.with_name(LOCK).exists()
