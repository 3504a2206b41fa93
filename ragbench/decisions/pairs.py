"""Two saved runs, joined case by case."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from ragbench.errors import RagbenchError, some_of
from ragbench.formats.run_folder import SavedRun
from ragbench.metrics import metric, pass_value, value_of
from ragbench.model import Json
from ragbench.pipeline.tally import PASS_RATE
from ragbench.stats.paired import Delta, paired_delta, percentile_delta
from ragbench.stats.sample import Sample, sample_of

# Most of a saved case's size. Only the few cases that are shown or replayed are read again in full.
_BULKY = ("contexts", "details", "reasons", "faults", "hits", "gold_marks", "prompt", "metadata", "controls")
_OF_THE_ANSWER = ("answer", "error", "errors", "latency_ms", "cost", "repeats", "pass_share")
_NO_WINDOW = (None, None)


class Pair:
    """One case in both runs."""

    __slots__ = ("base", "candidate", "delta", "error_flip", "flip", "gold_flip", "id")

    def __init__(self, base: Json, candidate: Json) -> None:
        self.id: str = candidate["id"]
        self.base, self.candidate = base, candidate
        before, after = pass_value(base), pass_value(candidate)
        # The change in the share of repeats that passed, or None where a run has no verdict.
        self.delta = None if before is None or after is None else after - before
        # Each is -1 where the case had it and has it no longer, 1 for the reverse, else 0.
        self.flip = _moved(base["passed"], candidate["passed"])
        self.error_flip = _moved(base.get("outcome") != "error", candidate.get("outcome") != "error")
        self.gold_flip = _moved(base.get("gold_present"), candidate.get("gold_present"))

    @property
    def answerable(self) -> bool:
        return self.candidate.get("answerable", True)

    @property
    def has_error(self) -> bool:
        return "error" in (self.base["outcome"], self.candidate["outcome"])

    @property
    def searched(self) -> bool:
        """False where a run failed before it had a window. A generator's error leaves one to compare."""
        return not (_failed_early(self.base) or _failed_early(self.candidate))

    @property
    def has_windows(self) -> bool:
        return self.base["shown"] != _NO_WINDOW and self.candidate["shown"] != _NO_WINDOW

    @property
    def same_window(self) -> bool:
        (old_ids, old_texts), (new_ids, new_texts) = self.base["shown"], self.candidate["shown"]
        return old_ids == new_ids if old_texts is None or new_texts is None else old_texts == new_texts


@dataclass(frozen=True)
class Pairing:
    base: SavedRun
    candidate: SavedRun
    pairs: list[Pair]
    only_in_base: list[Json]
    only_in_candidate: list[Json]
    answers_in_one: bool  # the other run is of retrieval alone, so the answers are set aside

    @cached_property
    def conditioned(self) -> bool:
        return not (self.base.summary["unconditioned"] and self.candidate.summary["unconditioned"])

    @property
    def candidate_cases(self) -> list[Json]:
        return [pair.candidate for pair in self.pairs] + self.only_in_candidate

    @property
    def missing(self) -> list[Json]:
        """The base cases that the candidate lacks without being a declared subset."""
        subset = self.candidate.summary["manifest"]["subset"]
        # A subset that was not filled holds every case that there is.
        return [] if subset and self.candidate.summary["cases"] >= subset else self.only_in_base

    def values(self, name: str, cases: Sequence[Json]) -> list[float | None]:
        if name == PASS_RATE:
            return [pass_value(case) for case in cases]
        return [value_of(name, case, self.conditioned) for case in cases]

    def change_in(self, name: str, pairs: Sequence[Pair]) -> Delta:
        """A metric's change over those of `pairs` that are in its population in both runs."""
        candidates = [pair.candidate for pair in pairs]
        # As floats, None becomes NaN.
        old = np.array(self.values(name, [pair.base for pair in pairs]), dtype=float)
        new = np.array(self.values(name, candidates), dtype=float)
        both = ~np.isnan(old + new)
        old, new = old[both], new[both]
        weights, groups = design_of(list(compress(candidates, both.tolist())))
        entry = metric(name)
        if entry.percentile:
            return percentile_delta(old, new, entry.percentile, weights, groups)
        return paired_delta(old, new, weights, groups, bounded=entry.stage != "operations")


def pair_runs(base: SavedRun, candidate: SavedRun) -> Pairing:
    old, new = base.summary["manifest"], candidate.summary["manifest"]
    answers_in_one = bool(old["graders"]) != bool(new["graders"])
    same_corpus = old["data"]["corpus"] == new["data"]["corpus"]
    unpaired = {case["id"]: case for case in _cases(base, answers_in_one)}
    pairs, only_in_candidate = [], []
    for case in _cases(candidate, answers_in_one):
        earlier = unpaired.pop(case["id"], None)
        # An output that the base never recorded is no baseline: paired, it would read as a fix.
        if earlier is None or (earlier.get("missing_output") and not case.get("missing_output")):
            only_in_candidate.append(case)
            continue
        if not same_corpus and not ("label_error" in earlier and "label_error" in case):
            _count_lost_documents(earlier, case)
            _count_lost_documents(case, earlier)
        pairs.append(Pair(earlier, case))
    if not pairs:
        raise RagbenchError(
            f"{base.path} and {candidate.path} share no case, so nothing can be compared. The base has the "
            f"ids {some_of(list(unpaired), 3)}; the candidate has "
            f"{some_of([case['id'] for case in only_in_candidate], 3)}. Run both on the same cases."
        )
    return Pairing(base, candidate, pairs, list(unpaired.values()), only_in_candidate, answers_in_one)


def cases_in_full(run: SavedRun, ids: Collection[str]) -> dict[str, Json]:
    return {case["id"]: case for case in run.cases() if case["id"] in ids} if ids else {}


def design_of(cases: Sequence[Json]) -> tuple[list[float], list[str | None]]:
    """The cases' weights and groups."""
    return [case.get("weight", 1.0) for case in cases], [case.get("group") for case in cases]


def sample_over(cases: Sequence[Json], values: Sequence[float | None]) -> Sample:
    """The sample of the cases that have a value."""
    kept = [case for case, value in zip(cases, values, strict=True) if value is not None]
    return sample_of([value for value in values if value is not None], *design_of(kept))


def window_of(case: Json) -> list[Json]:
    return case.get("contexts", [])[: case.get("window")]


def repeats_of(case: Json) -> list[Json]:
    return case.get("repeats") or [case]


def _failed_early(case: Json) -> bool:
    return case["outcome"] == "error" and case["shown"] == _NO_WINDOW


def _moved(before: bool | None, after: bool | None) -> int:
    return 0 if before is None or after is None else int(after) - int(before)


def _cases(run: SavedRun, retrieval_only: bool) -> Iterator[Json]:
    cases = map(_slim, run.cases())
    return map(_without_answer, cases) if retrieval_only and run.summary["manifest"]["graders"] else cases


def _without_answer(case: Json) -> Json:
    kept = {key: value for key, value in case.items() if key not in _OF_THE_ANSWER}
    return kept | {"outcome": None, "passed": case["gold_present"] if case.get("answerable", True) else None}


def _slim(case: Json) -> Json:
    """The case without its bulk. `shown` holds hashes of the window's places and, if known, of its text."""
    window = window_of(case)
    texts = [passage.get("text") for passage in window]
    ids = [(p.get("id") or p.get("doc") or p.get("text"), p.get("start"), p.get("end")) for p in window]
    case["shown"] = (
        (hash(tuple(ids)), None if None in texts else hash(tuple(texts))) if window else _NO_WINDOW
    )
    for key in _BULKY:
        case.pop(key, None)
    return case


def _count_lost_documents(case: Json, other: Json) -> None:
    """Score gold that only the other run's corpus holds as a retrieval miss.

    Within one run it looks like a label error, and is left out of the means. Left out here, losing documents
    would only shrink the denominator.
    """
    if "label_error" in case and other["gold_present"] is not None:
        case["gold_present"] = False
        if case.get("answerable", True):
            case["passed"] = False
            case.pop("pass_share", None)
            case.pop("repeats", None)
        ranking = (name for name, score in other["scores"].items() if score is not None)
        case["scores"] |= {name: 0.0 for name in ranking if metric(name).stage == "retrieval"}
    # Where only some of its gold is lost, the run has measured the rest.
    if "as_miss" in case:
        case["scores"] |= case["as_miss"]
        if "as_miss" not in other:
            case["gold_fate"] = "not_in_corpus"
