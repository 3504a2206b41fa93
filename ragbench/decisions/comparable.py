"""What differs between two runs: differences in the system are shown, those in the measuring are refused."""

import json
import shlex
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from ragbench.decisions.pairs import Pairing
from ragbench.errors import RagbenchError, counted, some_of
from ragbench.formats.run_folder import SavedRun
from ragbench.model import Json

# The fields of a case that decide its grades.
_LABELS = ("question", "history", "reference", "gold", "needs", "answerable", "assert", "threshold")
# The settings that say what was tested. The others name files, graders and gates.
_SYSTEM_SETTINGS = ("retrieval", "generation", "system", "repeats")


def refuse_incomparable(pairing: Pairing) -> None:
    """Refuse runs whose scores could differ although the system did the same."""
    runs = pairing.base, pairing.candidate
    reasons = [*_other_graders(pairing), *_other_labels(pairing)]
    old, new = (_judge_snapshots(run.summary) for run in runs)
    options = []
    if old and new and old.isdisjoint(new):
        reasons.append(f"the judge was {min(old)} in the base and {min(new)} in the candidate")
        # Without a new revision, the cache would give each run its old grades.
        options = ["--set", f"judge.revision={json.dumps(min(new))}"]
    if not reasons:
        return
    like = str(pairing.candidate.path)
    commands = [
        [
            "ragbench",
            "score",
            str(run.path),
            "--cases",
            like,
            "--config",
            like,
            *options,
            "--out",
            _again(run),
        ]
        for run in runs
    ]
    raise RagbenchError(
        f"{pairing.base.path} and {like} are not comparable: {'; '.join(reasons)}. Grade the saved outputs "
        "of both alike, and compare the results:\n  " + "\n  ".join(map(shlex.join, commands))
    )


def _again(run: SavedRun) -> str:
    return f"{run.path if run.path.name else run.path.resolve()}-rescored"


def system_differences(base: Json, candidate: Json) -> list[Json]:
    """Between two manifests."""
    found = _differences(_system(base), _system(candidate))
    return [{"key": key, "base": old, "candidate": new} for key, old, new in found]


def _system(manifest: Json) -> Json:
    settings = manifest["settings"]
    return {
        **{key: settings.get(key) for key in _SYSTEM_SETTINGS},
        # Without a retrieval block, only this shows a --k.
        "k": None if settings.get("retrieval") else manifest["k"],
        "corpus": manifest["data"].get("corpus"),
        "models": manifest["models"] or None,
        "identity": manifest["system"],
        "subset": manifest["subset"],
        "versions": manifest["versions"],
    }


def _judge_snapshots(summary: Json) -> set[str]:
    """The names that the judge gave itself."""
    judge = summary["manifest"]["settings"].get("judge")
    used = judge and summary["usage"] and summary["usage"]["by_model"].get(judge["model"])
    return set(used["models"]) if used else set()


def _other_graders(pairing: Pairing) -> Iterator[str]:
    if pairing.answers_in_one:
        return
    base, candidate = (_graders(run.summary["manifest"]) for run in (pairing.base, pairing.candidate))
    alike: defaultdict[str, list[str]] = defaultdict(list)
    for name in {**base, **candidate}:
        if name not in base or name not in candidate:
            alike[f"used only in the {'base' if name in base else 'candidate'}"].append(name)
        elif found := list(_differences(base[name], candidate[name])):
            named = [entry for entry in found if entry[0] != "fingerprint"] or found
            texts = [f"{key} was {old!r:.60} and is {new!r:.60}" for key, old, new in named]
            alike[some_of(texts, 2)].append(name)
    for difference, names in alike.items():
        yield f"another grader for {', '.join(names)} ({difference})"


def _graders(manifest: Json) -> Json:
    """Assertions that only cases bring are labels, and are compared as such."""
    return {
        name: {**grader, "calibration": None}
        for name, grader in manifest["graders"].items()
        if name != "assertions"
        or manifest["settings"]["assert"]
        or manifest["settings"]["threshold"] is not None
    }


def _other_labels(pairing: Pairing) -> Iterator[str]:
    unequal = [
        pair
        for pair in pairing.pairs
        if [*map(pair.base.get, _LABELS)] != [*map(pair.candidate.get, _LABELS)]
    ]
    for field in _LABELS:
        ids = [pair.id for pair in unequal if not _alike(field, pair.base, pair.candidate)]
        if ids:
            yield f'the label "{field}" differs in {counted(len(ids), "case")} ({some_of(ids, 3)})'


def _alike(field: str, base: Json, candidate: Json) -> bool:
    old, new = base.get(field), candidate.get(field)
    if old == new or (field == "question" and not (old and new)):
        return True
    # Neither the order of these nor a list of one changes a grade.
    return field in ("gold", "reference") and _items(old) == _items(new)


def _items(label: Any) -> list[str]:
    return sorted(map(repr, label if isinstance(label, list) else [label]))


def _differences(old: Any, new: Any, key: str = "") -> Iterator[tuple[str, Any, Any]]:
    """Each dotted key at which two JSON values differ, with both values."""
    if not (isinstance(old, dict) and isinstance(new, dict)):
        if old != new:
            yield key, old, new
        return
    # Under another type, the other keys differ as a matter of course.
    names = ["type"] if old.get("type") != new.get("type") else {**old, **new}
    for name in names:
        yield from _differences(old.get(name), new.get(name), f"{key}.{name}" if key else name)


def deciding_graders(graders: Json) -> Json:
    """What, of a manifest's graders, decides a verdict."""
    return {name: (grader["fingerprint"], grader["may_decide"]) for name, grader in graders.items()}


def texts_in(value: Any) -> Iterator[str]:
    """Every string among a JSON value's leaves."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from texts_in(inner)
