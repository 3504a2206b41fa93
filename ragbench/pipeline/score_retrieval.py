"""The retrieval experiment's grading: each ranking against its labels."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from ragbench.errors import RagbenchError
from ragbench.model import Passage, Row
from ragbench.pipeline.attempt import Attempt
from ragbench.pipeline.window import WindowRule
from ragbench.retrieval.documents import with_text
from ragbench.retrieval.evidence import Locator
from ragbench.retrieval.ir_measures_bridge import foreign_scores
from ragbench.retrieval.matching import ChunkSpans, Match, Matcher, distinct_items, window_size
from ragbench.retrieval.matching_guard import Comparability
from ragbench.retrieval.matching_ids import ranked
from ragbench.retrieval.measures import EVERY_RANK, Hits, Measure


class _References:
    def in_passage(self, text: str, row: Row) -> bool:
        from ragbench.grading.correctness import holds_reference

        return holds_reference(text, row.references, row.question)

    def in_document(self, text: str, row: Row) -> bool:
        from ragbench.grading.correctness import quotes_reference

        return quotes_reference(text, row.references)


@dataclass(slots=True)
class RetrievalScorer:
    locator: Locator
    measures: list[Measure]
    window: WindowRule
    ids_name_documents: bool = False
    chunk_spans: ChunkSpans | None = None
    # The measures that read deeper than a saved ranking goes, for labels that it was not saved with.
    unknowable: set[str] = field(default_factory=set)

    def score(self, attempts: Iterable[Attempt], *, whole_run: bool) -> Iterator[Attempt]:
        matcher = Matcher(self.locator, _References(), self.ids_name_documents)
        guard = Comparability(self.locator)
        first_error, any_scored, any_restored = None, False, False
        for attempt in attempts:
            if not attempt.control:
                self._score(attempt, matcher, guard)
                first_error = first_error or (attempt.findings.get("label_error") and attempt)
                any_scored |= "hits" in attempt.findings
                any_restored |= bool(attempt.saved)
            yield attempt
        if whole_run and not any_restored:
            guard.check()
            if first_error and not any_scored:
                problem = first_error.findings["label_error"]
                raise RagbenchError(
                    f"{first_error.row.where}: {problem}, and no other case's gold is there either."
                )

    def _score(self, attempt: Attempt, matcher: Matcher, guard: Comparability) -> None:
        row = attempt.row
        if self.locator.corpus and row.contexts:
            row.contexts = [with_text(passage, self.locator.corpus) for passage in row.contexts]
        elif self.window.budget:
            _require_sizes(row)
        saved_window = row.window
        # An answer was given from one window, which no later option can change.
        cut = None if row.answer is not None and row.window is not None else self.window.apply(row)
        saved = attempt.saved or {}
        if "label_error" in saved and self.locator.corpus is None:
            attempt.findings = saved
        elif "hits" in saved:
            self._restore(attempt, same_window=row.window == saved_window)
        elif row.gold:
            self._match(attempt, cut, matcher, guard)
        if cut:
            row.contexts = _with_cut(row, cut)

    def _match(self, attempt: Attempt, cut: Passage | None, matcher: Matcher, guard: Comparability) -> None:
        row, judged = attempt.row, self._without_label_errors(attempt)
        if judged:
            match = matcher.match(judged)
            # The match may be in the part of a saved ranking that was not kept.
            if attempt.saved is None or row.retrieved is None:
                guard.see(judged, match)
            if cut:
                _narrow_to_window(match, matcher.match(replace(judged, contexts=_with_cut(row, cut))))
            self._record(attempt, judged, match)
            if _missed(attempt):
                attempt.findings["gold_fate"] = matcher.fate(
                    judged, match, attempt.candidates, self.chunk_spans
                )
        if judged is not row:
            # Beside a run whose corpus held this gold, it is a loss, and `compare` needs its size.
            attempt.findings["as_miss"] = self._own_scores(matcher.match(row).hits)
        if judged and attempt.saved is not None and (known := _known_depth(row)) < EVERY_RANK:
            self._forget_past(known, attempt)

    def _forget_past(self, known: int, attempt: Attempt) -> None:
        """Withdraw whatever reads more of a saved ranking than was kept."""
        window = window_size(attempt.row)
        attempt.findings["hits"]["known_to"] = known
        for measure in self.measures:
            if (measure.cutoff or window) > known:
                self.unknowable.add(measure.name)
                attempt.measures[measure.name] = None
        if window > known:
            self.unknowable.add("gold_present")
            attempt.findings = {"hits": attempt.findings["hits"]}

    def _own_scores(self, hits: Hits) -> dict[str, float | None]:
        return {m.name: m.formula(hits, m.cutoff) for m in self.measures if m.formula}

    def _without_label_errors(self, attempt: Attempt) -> Row | None:
        """Gold that the corpus lacks is no miss. The case is left out, unless other gold would do."""
        row = attempt.row
        if self.locator.corpus is None:
            return row
        problems = [item.grade > 0 and self.locator.problem(item) for item in row.gold]
        if not any(problems):
            return row
        sound = [item for item, problem in zip(row.gold, problems, strict=True) if not problem]
        if row.needs == "any" and distinct_items(sound):
            return replace(row, gold=sound)
        attempt.findings = {"label_error": next(filter(None, problems)), "gold_fate": "not_in_corpus"}
        return None

    def _record(self, attempt: Attempt, judged: Row, match: Match) -> None:
        hits, needed = match.hits, match.hits.needed_rank(judged.needs)
        attempt.labelled_ranks = match.labelled_ranks
        attempt.findings = {"hits": hits.to_json()}
        if hits.grades:
            attempt.findings["gold_present"] = needed is not None and needed <= hits.window
        for key, value in (("gold_rank", needed), ("gold_marks", match.marks), ("coarse", match.coarse)):
            if value:
                attempt.findings[key] = value
        attempt.measures = self._own_scores(hits)
        if len(attempt.measures) < len(self.measures):
            attempt.measures |= foreign_scores(judged, [m.name for m in self.measures if not m.formula])

    def _restore(self, attempt: Attempt, *, same_window: bool) -> None:
        """Score from the saved hits, since text past the window was not kept."""
        row, saved = attempt.row, attempt.saved or {}
        hits = Hits.from_json(saved["hits"], window_size(row), same_window=same_window)
        marks = [mark for mark in saved.get("gold_marks", []) if mark["passage"] < hits.window]
        kept = {rank for rank, _ in ranked(row.contexts)}
        self._record(attempt, row, Match(hits, [], kept, marks, coarse=saved.get("coarse", False)))
        if "as_miss" in saved:
            attempt.findings["as_miss"] = saved["as_miss"]
        if _missed(attempt):
            outside = not same_window and "gold_rank" in attempt.findings
            attempt.findings["gold_fate"] = (
                "outside_window" if outside else saved.get("gold_fate", "not_retrieved")
            )
        if "known_to" in saved["hits"]:
            self._forget_past(saved["hits"]["known_to"], attempt)


def _require_sizes(row: Row) -> None:
    if row.contexts and all(passage.text is None and passage.end is None for passage in row.contexts):
        raise RagbenchError(
            f"{row.where}: retrieval.budget counts characters, but these passages have no text. "
            "Record their text, give the corpus, or use k."
        )


def _missed(attempt: Attempt) -> bool:
    """The retriever worked, and the window lacks the gold."""
    row = attempt.row
    return attempt.gold_present is False and (row.error is None or bool(row.contexts))


def _with_cut(row: Row, cut: Passage) -> list[Passage]:
    passages = list(row.contexts or [])
    passages[window_size(row) - 1] = cut
    return passages


def _narrow_to_window(match: Match, seen: Match) -> None:
    """The ranking's measures read whole passages; the window's read what the generator saw."""
    window = match.hits.window
    match.hits.held = [
        shown if shown and shown <= window else whole and max(whole, window + 1)
        for whole, shown in zip(match.hits.held, seen.hits.held, strict=True)
    ]
    match.hits.relevant_in_window = seen.hits.relevant_in_window
    match.marks, match.coarse = seen.marks, seen.coarse


def _known_depth(row: Row) -> int:
    """How far down a saved ranking can be matched against labels that it was not saved with."""
    for known, (rank, passage) in enumerate(ranked(row.contexts)):
        has_place = passage.start is not None and all(item.quote is None for item in row.gold)
        has_id = passage.id is not None and all(item.by_id for item in row.gold)
        if rank > known + 1 or not (passage.text is not None or has_place or has_id):
            return known
    return EVERY_RANK if row.retrieved is None else len(row.contexts or [])
