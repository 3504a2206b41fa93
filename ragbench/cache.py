"""A cache by content, in one SQLite file that threads and processes can share."""

import hashlib
import os
import sqlite3
import threading
import zlib
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from itertools import batched
from pathlib import Path
from typing import Any

import orjson

from ragbench.errors import RagbenchError

_BATCH = 500
_DAMAGED = ("SQLITE_CORRUPT", "SQLITE_NOTADB")


def cache_folder() -> Path:
    return Path(os.environ.get("RAGBENCH_CACHE") or ".ragbench").absolute()


def digest(*parts: Any) -> str:
    """A stable hash of JSON-like values and dataclasses. The order of a dict's keys does not matter."""
    options = orjson.OPT_SORT_KEYS | orjson.OPT_NON_STR_KEYS | orjson.OPT_SERIALIZE_NUMPY
    return hashlib.sha256(orjson.dumps(parts, default=str, option=options)).hexdigest()[:32]


def _checksum(key: str, value: bytes) -> int:
    return zlib.crc32(value, zlib.crc32(key.encode()))


class Cache:
    """Bytes by key. A damaged entry reads as absent, so that it is computed again."""

    def __init__(self, folder: Path | None = None) -> None:
        self.path = (folder or cache_folder()) / "cache.sqlite"
        self._lock = threading.Lock()
        self._connection: sqlite3.Connection | None = None

    def get(self, key: str) -> bytes | None:
        return self.get_many([key]).get(key)

    def put(self, key: str, value: bytes) -> None:
        self.put_many({key: value})

    def get_many(self, keys: Iterable[str]) -> dict[str, bytes]:
        batches = list(batched(keys, _BATCH))
        select = "SELECT key, CAST(value AS BLOB), checksum FROM entries WHERE key IN ({})"
        return self._use(
            lambda db: {
                key: value
                for batch in batches
                for key, value, checksum in db.execute(select.format(",".join("?" * len(batch))), batch)
                if value is not None and _checksum(key, value) == checksum
            }
        )

    def put_many(self, entries: Mapping[str, bytes]) -> None:
        for batch in batched(entries.items(), _BATCH):
            insert = "INSERT OR REPLACE INTO entries VALUES " + ",".join(["(?,?,?)"] * len(batch))
            self._write(
                insert, [cell for key, value in batch for cell in (key, value, _checksum(key, value))]
            )

    def delete_prefix(self, prefix: str) -> None:
        self._write("DELETE FROM entries WHERE key >= ? AND key < ?", [prefix, prefix + "~"])

    def close(self) -> None:
        with self._lock:
            self._disconnect()

    def _write(self, statement: str, values: list[Any]) -> None:
        # A cursor that outlived the lock would reset its statement under another thread.
        self._use(lambda db: db.execute(statement, values).close())

    def _use[T](self, action: Callable[[sqlite3.Connection], T]) -> T:
        with self._lock:
            try:
                try:
                    return action(self._connected())
                except sqlite3.DatabaseError as error:
                    if not error.sqlite_errorname.startswith(_DAMAGED):
                        raise
                    self._discard()
                    return action(self._connected())
            except sqlite3.Error as error:
                raise RagbenchError(
                    f"{self.path}: the cache cannot be used ({error}). "
                    "Free some space, or point RAGBENCH_CACHE at another folder."
                ) from None

    def _connected(self) -> sqlite3.Connection:
        if self._connection is None:
            self._connection = self._connect()
        return self._connection

    def _connect(self) -> sqlite3.Connection:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        db = sqlite3.connect(self.path, timeout=120, check_same_thread=False, autocommit=True)
        # SQLite does not wait for this lock; whoever holds it is making the same switch.
        with suppress(sqlite3.OperationalError):
            db.execute("PRAGMA journal_mode = WAL")
        db.execute("PRAGMA synchronous = NORMAL")
        db.execute("CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, value BLOB, checksum INTEGER)")
        return db

    def _disconnect(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None

    def _discard(self) -> None:
        self._disconnect()
        for suffix in ("", "-wal", "-shm"):
            Path(f"{self.path}{suffix}").unlink(missing_ok=True)
