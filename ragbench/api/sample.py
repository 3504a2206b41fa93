"""`sample`: an eval set from a traffic log."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ragbench.api.result import Result
from ragbench.errors import RagbenchError, counted, some_of
from ragbench.files import PathLike
from ragbench.formats.options import input_settings
from ragbench.formats.tables import Source
from ragbench.model import Json
from ragbench.traffic.embedding import embedding_of
from ragbench.traffic.eval_set import EvalSet
from ragbench.traffic.limits import MOST_CASES, require_within
from ragbench.traffic.logs import Log, read_log, rereadable, rows_at
from ragbench.traffic.sampling import Request, draw_from, request_of, without_questions
from ragbench.traffic.times import Clock
from ragbench.workspace import open_workspace

if TYPE_CHECKING:
    from rich.console import Console

_USUAL_SIZE = 150


class SampleResult(Result):
    def show(self, console: Console) -> None:
        from ragbench.render.eval_sets import show_sample

        show_sample(self, console)

    def records(self) -> Iterable[Json]:
        return self["clusters"]


def sample(
    log: Source,
    *,
    size: int | None = None,
    out: PathLike = "evalset",
    since: object = None,
    holdout_share: float = 0.3,
    rotate: bool = False,
    retire: str | Sequence[str] = (),
    bad_signal: str | Sequence[str] = (),
    model: str | Json | None = None,
    clusters: int | None = None,
    similarity: float = 0.72,
    seed: int = 0,
    timezone: str | None = None,
    day_first: bool | None = None,
    map: dict[str, str] | None = None,
    encoding: str | None = None,
    set: Json | None = None,
) -> SampleResult:
    """Draw `size` weighted cases from a log into `out`: dev.jsonl, and holdout.jsonl with its lock.

    With `rotate`, the set in `out` keeps its cases and labels, loses those named in `retire`, and gains
    `size` new ones (by default, as many as were retired). Questions as alike as `similarity` stay together.
    """
    retired = _names(retire)
    rotate = rotate or bool(retired)
    if size is None:
        size = len(retired) if rotate else _USUAL_SIZE
    if rotate and not size and not retired:
        raise RagbenchError("--rotate needs --size N, the number of cases to add, or --retire ID.")
    require_within("--size", size, 0 if rotate else 2, MOST_CASES)
    require_within("--holdout-share", holdout_share, 0.05, 0.95)
    require_within("--similarity", similarity, 0.3, 1)
    require_within("--clusters", clusters, 1, 200)
    require_within("--seed", seed, 0, 2**32)
    cases = EvalSet.open(Path(out)) if rotate else EvalSet.new(Path(out))
    cases.retire(retired)

    log, options, rng = rereadable(log), input_settings(map, encoding, set), np.random.default_rng(seed)
    traffic = read_log(log, request_of, options, Clock(timezone, day_first)).since(since)
    if rotate:
        traffic = _for_rotation(traffic, cases, size, since)
    if len(traffic) < size:
        raise RagbenchError(
            f"{traffic.name} is too small: it has {counted(len(traffic), 'row')} to draw from, and --size is "
            f"{size:,}. Lower --size, or use a longer period."
        )
    result = SampleResult(out=str(out), log=traffic.summary(), clusters=[], signals=[], retired=retired)
    kept = len(cases.dev) + len(cases.holdout)
    if size:
        with open_workspace() as workspace:
            drawn = draw_from(
                traffic, size, embedding_of(model, workspace), clusters, _names(bad_signal), rng
            )
        rows = rows_at(log, options, traffic.positions[drawn.indices].tolist())
        drawn.mark(rows, traffic)
        torn = cases.add(rows, drawn.strata, holdout_share, similarity, rng)
        traffic.notes.extend([*workspace.notes, *_notes_on_split(cases, holdout_share, [r.id for r in torn])])
        result.update(clusters=drawn.topics, signals=drawn.signals)
    added = len(cases.dev) + len(cases.holdout) - kept
    until = result["log"]["to"] if size else None
    cases.save("rotated" if rotate else "sampled", added=added, retired=retired, traffic_until=until)
    result.update(dev=len(cases.dev), holdout=len(cases.holdout), kept=kept, added=added, notes=traffic.notes)
    return result


def _names(given: str | Sequence[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(dict.fromkeys(str(name) for name in given))


def _for_rotation(log: Log[Request], cases: EvalSet, size: int, since: object) -> Log[Request]:
    """Questions that the set never had, and unless told otherwise, from after its last draw."""
    log = without_questions(log, cases.rows)
    if since is None and size and (until := cases.drawn_until()):
        later = log.select(log.times > log.moment(until, "--rotate")) if log.dated.any() else None
        if later and len(later) >= size:
            return later
        log.notes.append(f"Too few rows are later than the last draw ({until}), so the whole log was used.")
    return log


def _notes_on_split(cases: EvalSet, wanted: float, torn: list[str]) -> list[str]:
    advice = "Near-duplicates and rows of one group stay together; a higher --similarity parts more of them."
    if not cases.dev or not cases.holdout:
        raise RagbenchError(f"The cases cannot be split into a dev set and a holdout. {advice}")
    share = len(cases.holdout) / (len(cases.dev) + len(cases.holdout))
    notes = []
    if abs(share - wanted) > 0.15:
        notes.append(f"The holdout has {share:.0%} of the cases, not {wanted:.0%}. {advice}")
    if torn:
        notes.append(f"Left out {some_of(torn)}, which would have tied the dev set to the holdout.")
    return notes
