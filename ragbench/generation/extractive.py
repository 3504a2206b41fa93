"""A generator that needs no model: it quotes the sentence of the window that best fits the question."""

from typing import Literal

from pydantic import Field

from ragbench.apps.caller import Caller
from ragbench.model import Passage, Query, Reply
from ragbench.settings import Settings
from ragbench.text.sentences import sentence_spans
from ragbench.text.words import content_words
from ragbench.workspace import Workspace

ABSTENTION = "I don't know: the passages do not answer this question."


class Extractive(Settings):
    """Answers with text copied from the window, and cites its passage as [n]."""

    type: Literal["extractive"] = "extractive"
    min_overlap: float = Field(
        0.4, ge=0, le=1, description="Abstain unless a sentence covers this share of the question's words."
    )

    def build(self, workspace: Workspace) -> Caller:
        return Caller(self.answer, identity={"version": 1})

    def answer(self, query: Query, passages: list[Passage]) -> Reply:
        asked = set(content_words(query.question))
        best, quote = 0.0, ""
        for number, passage in enumerate(passages, 1):
            text = passage.text or ""
            for start, end in sentence_spans(text):
                share = len(asked.intersection(content_words(text[start:end]))) / (len(asked) or 1)
                if share > best:
                    best, quote = share, f"{text[start:end]} [{number}]"
        return Reply(answer=quote if quote and best >= self.min_overlap else ABSTENTION)
