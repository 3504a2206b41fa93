"""Cases written by a model from a corpus. A case is kept only if it stands up against that corpus."""

import random
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle, islice, zip_longest
from pathlib import Path
from typing import Any

from ragbench.errors import CaseError, RagbenchError
from ragbench.formats.rows import derived_id
from ragbench.llm.chat import NotSent
from ragbench.llm.settings import ChatEndpoint
from ragbench.llm.structured import UnusableReply, object_schema
from ragbench.model import Corpus, Document, Gold, Json, Query, Row
from ragbench.parallel import ordered_map, threads
from ragbench.progress import track
from ragbench.retrieval.chunkers import RecursiveChunker
from ragbench.retrieval.evidence import Squeezed, squeeze
from ragbench.retrieval.searcher import Searcher, build_searcher
from ragbench.retrieval.settings import RetrievalSettings
from ragbench.text.words import content_words
from ragbench.traffic.lock import plain
from ragbench.workspace import Workspace

_CHUNKER = RecursiveChunker(size=1500)
_FEWEST_WORDS = 5
_TRIES_A_CASE = 4
# After this many drafts with none kept, the model is not up to it, and more calls are money lost.
_HOPELESS = 12
_SEARCH_DEPTH = 6
_POINTS_AT_SOURCE = re.compile(
    r"(?i)\b(?:th(?:e|is)(?: given| above| provided)? (?:passage|excerpt|text above)"
    r"|according to the (?:text|document))\b(?! of\b)"
)


class Rejected(CaseError):
    """Why a draft was not kept."""


@dataclass(frozen=True, slots=True)
class Excerpt:
    document: Document
    text: str


def spread_excerpts(corpus: Corpus, most: int, seed: int, workspace: Workspace) -> list[Excerpt]:
    """One from every document before a second from any, each from a random place in it."""
    rng, split = random.Random(seed), _CHUNKER.build(workspace)
    by_document: list[list[Excerpt]] = []
    for document in rng.sample(list(corpus.values()), len(corpus)):
        texts = [document.text[start:end] for start, end in split(document)]
        rng.shuffle(texts)
        usable = (Excerpt(document, text) for text in texts if len(content_words(text)) >= _FEWEST_WORDS)
        if excerpts := list(islice(usable, most)):
            by_document.append(excerpts)
        if len(by_document) == most:
            break
    if not by_document:
        raise RagbenchError("The corpus is too small: no document has enough text to ask about.")
    return [excerpt for turn in zip_longest(*by_document) for excerpt in turn if excerpt]


class Drafter:
    def __init__(
        self, corpus: Corpus, endpoint: ChatEndpoint, size: int, seed: int, workspace: Workspace
    ) -> None:
        self.rejected: Counter[str] = Counter()
        self.errors: list[str] = []
        self._corpus, self._endpoint, self._workspace = corpus, endpoint, workspace
        self._client = endpoint.connect(workspace)
        self._excerpts = cycle(spread_excerpts(corpus, _TRIES_A_CASE * size, seed, workspace))
        self._asked: dict[str, list[str]] = {}
        self._visits: Counter[str] = Counter()
        self._seen: set[str] = set()

    def cases(self, count: int, *, answerable: bool) -> list[Row]:
        """Up to `count`. Each round replaces the rejected drafts with drafts on further excerpts."""
        kept: list[Row] = []
        tries = 0
        while len(kept) < count and tries < (_TRIES_A_CASE * count + _HOPELESS if kept else _HOPELESS):
            wanted = count - len(kept)
            # The first round is a small trial of the model.
            tasks = list(
                islice(self._tasks(), wanted if kept or self._workspace.dry_run else min(wanted, _HOPELESS))
            )
            drafts = self._each(self._answerable if answerable else self._question, tasks)
            if self._workspace.dry_run:
                break
            if not answerable:
                drafts = self._each(self._unanswered, self._with_search_results(drafts))
            kept += [row for row, excerpt in drafts if self._is_new(row, excerpt)]
            tries += len(tasks)
        return kept

    def _tasks(self) -> Iterator[tuple[Excerpt, Json, int]]:
        for excerpt in self._excerpts:
            asked = list(self._asked.get(excerpt.text, ()))
            material = {"title": excerpt.document.title, "passage": excerpt.text, "already_asked": asked}
            self._visits[excerpt.text] += 1
            yield excerpt, material, self._visits[excerpt.text] - 1

    def _each(self, step: Any, tasks: list[Any]) -> list[Any]:
        def attempt(task: Any) -> Any:
            try:
                return step(*task)
            except CaseError as error:
                return error

        results = list(
            track(ordered_map(attempt, tasks, threads(self._endpoint.concurrency)), "Drafting", len(tasks))
        )
        for result in results:
            if isinstance(result, Rejected):
                self.rejected[str(result)] += 1
            elif isinstance(result, CaseError) and not isinstance(result, NotSent):
                self.rejected["the model's call failed"] += 1
                self.errors.append(str(result))
        return [result for result in results if not isinstance(result, CaseError)]

    def _ask(self, prompt: str, material: Json, repeat: int = 0, **fields: type) -> Json:
        def read(reply: Json) -> Json:
            for name, kind in fields.items():
                if not isinstance(reply.get(name), kind) or not str(reply[name]).strip():
                    raise UnusableReply(f'"{name}" is missing or empty')
            return reply

        instructions = (Path(__file__).parent / "prompts" / f"{prompt}.txt").read_text(encoding="utf-8")
        shapes = {name: {"type": "string" if kind is str else "boolean"} for name, kind in fields.items()}
        return self._client.ask_json(instructions, material, object_schema(**shapes), read, repeat=repeat)

    def _answerable(self, excerpt: Excerpt, material: Json, visit: int) -> tuple[Row, Excerpt]:
        reply = self._ask("answerable", material, visit, question=str, reference=str, quote=str)
        row = self._row(reply["question"], excerpt)
        row.reference, quote = reply["reference"].strip(), _verbatim(reply["quote"], excerpt.text)
        said, quoted = set(content_words(row.reference)), set(content_words(quote))
        figures = {word for word in said if word[0].isdigit()}
        if not said or 2 * len(said & quoted) < len(said) or not figures <= quoted:
            raise Rejected("the quote does not hold the reference")
        row.gold = [Gold(excerpt.document.id, quote=quote)]
        return row, excerpt

    def _question(self, excerpt: Excerpt, material: Json, visit: int) -> tuple[Row, Excerpt]:
        row = self._row(self._ask("unanswerable", material, visit, question=str)["question"], excerpt)
        row.answerable = False
        return row, excerpt

    def _row(self, question: str, excerpt: Excerpt) -> Row:
        question = question.strip()
        if _POINTS_AT_SOURCE.search(question):
            raise Rejected("the question does not stand alone")
        origin = {
            "labelled_by": "model",
            "drafted_by": self._endpoint.model,
            "drafted_from": excerpt.document.id,
        }
        return Row(derived_id(question, []), question, metadata=origin)

    @cached_property
    def _searcher(self) -> Searcher:
        return build_searcher(RetrievalSettings(chunker=_CHUNKER), self._corpus, self._workspace)

    def _with_search_results(self, drafts: list[tuple[Row, Excerpt]]) -> list[tuple[Row, Excerpt, list[str]]]:
        """Another document may answer what the excerpt does not."""
        replies = self._searcher.search([Query(row.id, row.question) for row, _ in drafts], _SEARCH_DEPTH)
        found = [[passage.text or "" for passage in reply.contexts or []] for reply in replies]
        return [(*draft, texts) for draft, texts in zip(drafts, found, strict=True)]

    def _unanswered(self, row: Row, excerpt: Excerpt, found: list[str]) -> tuple[Row, Excerpt]:
        material = {"question": row.question, "passages": list(dict.fromkeys([excerpt.text, *found]))}
        if self._ask("is_answered", material, answered=bool)["answered"]:
            raise Rejected("the corpus answers a question meant to be unanswerable")
        return row, excerpt

    def _is_new(self, row: Row, excerpt: Excerpt) -> bool:
        if plain(row.question) in self._seen:
            self.rejected["the question was already asked"] += 1
            return False
        self._seen.add(plain(row.question))
        self._asked.setdefault(excerpt.text, []).append(row.question)
        return True


def _verbatim(quote: str, text: str) -> str:
    """The quote in the document's own letters. Only white space, and marks around the whole, may differ."""
    source = Squeezed(text)
    for letters in (squeeze(quote), squeeze(quote).strip("\"'“”«».…")):
        if letters and (start := source.letters.find(letters)) >= 0:
            return text[slice(*source.in_text(start, start + len(letters)))]
    raise Rejected("the quote is not in the document")
