"""Ways to cut documents into chunks. A chunk is a pair of offsets, so its text is the document's own."""

from collections.abc import Callable, Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from ragbench.apps.loading import call_sync, load_object
from ragbench.apps.settings import Call
from ragbench.errors import RagbenchError, describe
from ragbench.model import Document
from ragbench.settings import Settings
from ragbench.workspace import Workspace

Span = tuple[int, int]
Split = Callable[[Document], list[Span]]

# On text with few boundaries the splitter's time is quadratic, so it sees about this many chunks at once.
_CHUNKS_AT_ONCE = 128


def _spans(splitter: Any, size: int, text: str) -> list[Span]:
    spans: list[Span] = []
    begin, reach = 0, _CHUNKS_AT_ONCE * size
    while begin < len(text):
        pieces = splitter.chunk_indices(text[begin : begin + reach])
        found = [(begin + start, begin + start + len(piece)) for start, piece in pieces]
        # The last chunk may have been cut by the edge, so the next stretch starts with it.
        goes_on = begin + reach < len(text) and found and found[-1][0] > begin
        begin = found.pop()[0] if goes_on else begin + reach
        covered = spans[-1][1] if spans else 0
        spans += [span for span in found if span[1] > covered]
    return spans


def _with_splitter(splitter: Any, size: int) -> Split:
    return lambda document: _spans(splitter, size, document.text)


class _Sized(Settings):
    size: int = Field(800, ge=1, le=10**9, description="The most characters in a chunk.")
    overlap: int = Field(0, ge=0, description="How much of a chunk's end the next one may repeat.")

    @model_validator(mode="after")
    def _overlap_fits(self) -> Self:
        if self.overlap >= self.size:
            raise ValueError(f"overlap ({self.overlap}) must be less than size ({self.size})")
        return self


class RecursiveChunker(_Sized):
    """Cuts at the largest boundary that fits: blank lines, then lines, sentences, words and characters."""

    type: Literal["recursive"] = "recursive"

    def build(self, workspace: Workspace) -> Split:
        from semantic_text_splitter import TextSplitter

        return _with_splitter(TextSplitter(self.size, self.overlap), self.size)


class MarkdownChunker(_Sized):
    """Cuts at headings first, and keeps code blocks, tables and lists whole where they fit."""

    type: Literal["markdown"] = "markdown"

    def build(self, workspace: Workspace) -> Split:
        from semantic_text_splitter import MarkdownSplitter

        return _with_splitter(MarkdownSplitter(self.size, self.overlap), self.size)


class SentenceChunker(_Sized):
    """Packs whole sentences, across paragraphs. Only a sentence longer than `size` is cut."""

    type: Literal["sentence"] = "sentence"
    sentences: int | None = Field(None, ge=1, description="The most sentences in a chunk.")

    def build(self, workspace: Workspace) -> Split:
        from semantic_text_splitter import TextSplitter

        splitter = TextSplitter(self.size)
        return lambda document: list(self._pack(list(self._units(document.text, splitter))))

    def _units(self, text: str, splitter: Any) -> Iterator[Span]:
        from ragbench.text.sentences import sentence_spans

        # Each sentence reaches back to the one before, so that list markers belong to some chunk.
        begin = 0
        for stop in [*(end for _, end in sentence_spans(text)), len(text)]:
            yield from (
                (begin + start, begin + end) for start, end in _spans(splitter, self.size, text[begin:stop])
            )
            begin = stop

    def _pack(self, units: list[Span]) -> Iterator[Span]:
        first = 0
        for new in range(1, len(units)):
            if self._too_long(units, first, new):
                end = units[new - 1][1]
                yield units[first][0], end
                first += 1
                while first < new and (
                    end - units[first][0] > self.overlap or self._too_long(units, first, new)
                ):
                    first += 1
        if units:
            yield units[first][0], units[-1][1]

    def _too_long(self, units: list[Span], first: int, last: int) -> bool:
        return units[last][1] - units[first][0] > self.size or last - first >= (self.sentences or len(units))


class TokenChunker(_Sized):
    """As `recursive`, with `size` and `overlap` counted in a tokenizer's tokens."""

    type: Literal["token"] = "token"
    size: int = Field(200, ge=1, le=10**9, description="The most tokens in a chunk, special tokens aside.")
    tokenizer: str = Field(
        "sentence-transformers/all-MiniLM-L6-v2",
        description="A Hugging Face model, a folder that holds tokenizer.json, or that file.",
    )

    def definition(self, workspace: Workspace) -> str:
        from ragbench.llm.model_files import tokenizer_json

        return tokenizer_json(self.tokenizer, workspace)

    def build(self, workspace: Workspace) -> Split:
        from semantic_text_splitter import TextSplitter

        splitter = TextSplitter.from_huggingface_tokenizer_str(
            self.definition(workspace), self.size, self.overlap
        )
        return _with_splitter(splitter, 4 * self.size)  # a token is about four characters


class PythonChunker(Settings):
    """Your function `f(text, **params)`, which returns `(start, end)` pairs or pieces of the text."""

    type: Literal["python"] = "python"
    call: Call = Field(description='The function, as "module:name".')
    params: dict[str, Any] = Field({}, description="Keyword arguments for the function.")

    def build(self, workspace: Workspace) -> Split:
        function = load_object(self.call, workspace)

        def split(document: Document) -> list[Span]:
            try:
                return _locate(list(call_sync(function, document.text, **self.params)), document.text)
            except Exception as error:
                raise RagbenchError(
                    f'retrieval.chunker.call failed on document "{document.id}": {describe(error)}'
                ) from None

        return split


def _locate(pieces: list[Any], text: str) -> list[Span]:
    """The offsets of what a user's chunker returned. Blank pieces are dropped."""
    spans: list[Span] = []
    for piece in pieces:
        if isinstance(piece, str):
            start = _find(piece.strip(), text, spans[-1] if spans else (-1, 0))
            end = start + len(piece.strip())
        else:
            start, end = map(int, piece)
            if not 0 <= start <= end <= len(text):
                raise ValueError(f"({start}, {end}) is not a span of its {len(text)} characters")
        if text[start:end].strip():
            spans.append((start, end))
    return spans


def _find(piece: str, text: str, previous: Span) -> int:
    """Text can repeat, so a piece is sought right after the last, then overlapping it, then anywhere."""
    following = previous[1]
    while text[following : following + 1].isspace():
        following += 1
    if text.startswith(piece, following):
        return following
    for begin in (max(previous[0] + 1, previous[1] - len(piece) + 1), 0):
        if (start := text.find(piece, begin)) >= 0:
            return start
    raise ValueError(
        f"the chunk {piece[:60]!r} is not in the text; return (start, end) pairs or exact pieces"
    )


ChunkerSettings = Annotated[
    RecursiveChunker | MarkdownChunker | SentenceChunker | TokenChunker | PythonChunker,
    Field(discriminator="type"),
]
