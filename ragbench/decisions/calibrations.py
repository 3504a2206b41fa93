"""Saved calibrations: one small file for each grader fingerprint."""

from numbers import Real
from pathlib import Path

import orjson

from ragbench.cache import cache_folder
from ragbench.errors import RagbenchError
from ragbench.files import to_json, write_file
from ragbench.model import Json

FORMAT = 1
_FIELDS: dict[str, type] = {"metric": str, "kappa": Real, "n": int, "fit_to_gate": bool}


def save_calibration(fingerprint: str, calibration: Json) -> Path:
    path = _folder() / f"{fingerprint}.json"
    write_file(path, to_json({"format": FORMAT, **calibration}, indent=True))
    return path


def load_calibrations() -> dict[str, Json]:
    """By fingerprint: `metric`, `kappa`, `low`, `high`, `n` and `fit_to_gate`."""
    return {path.stem: _read(path) for path in sorted(_folder().glob("[!.]*.json"))}


def _folder() -> Path:
    return cache_folder() / "calibrations"


def _read(path: Path) -> Json:
    """A damaged file is refused, not skipped: without it, a judge measured as unfit would decide again."""
    try:
        saved = orjson.loads(path.read_bytes())
    except orjson.JSONDecodeError:
        saved = None
    version = saved.pop("format", None) if isinstance(saved, dict) else None
    if isinstance(version, int) and version > FORMAT:
        raise RagbenchError(
            f"{path}: a newer ragbench saved this calibration (format {version}). Upgrade, or delete it."
        )
    if version != FORMAT or not all(isinstance(saved.get(name), kind) for name, kind in _FIELDS.items()):
        raise RagbenchError(
            f"{path}: this calibration is damaged. Delete it and run `ragbench calibrate` again."
        )
    return saved
