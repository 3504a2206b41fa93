"""A retriever and a generator in which faults can be planted, each by a parameter."""

import random
import re
from dataclasses import replace
from functools import cache

from ragbench.formats.corpus import read_corpus
from ragbench.generation.extractive import ABSTENTION, Extractive
from ragbench.model import Passage, Query, set_fields
from ragbench.retrieval.searcher import build_searcher
from ragbench.retrieval.settings import RetrievalSettings
from ragbench.workspace import Workspace


@cache
def _searcher(corpus):
    settings = RetrievalSettings(chunker={"type": "recursive", "size": 800})
    return build_searcher(settings, read_corpus(corpus, note=print), Workspace())


@cache
def _ranking(corpus, question):
    return _searcher(corpus).search([Query("", question)], 40)[0].contexts


def search(question, k, corpus, fault=None):
    """Five passages, or ten when padded."""
    ranking = _ranking(corpus, question)
    window = ranking[:5]
    if fault == "shuffled":
        random.Random(question).shuffle(window)
    if fault == "padded":
        others = [passage for passage in ranking[5:] if passage.doc != ranking[0].doc]
        window = others[:5] + window
    if fault == "truncated":
        window = [replace(p, text=p.text[:200], end=p.start + len(p.text[:200])) for p in window]
    return [set_fields(passage) for passage in window]


@cache
def _extract(question, texts):
    return Extractive().answer(Query("", question), [Passage(text=text) for text in texts]).answer


def answer(question, passages, fault=None, reads=None):
    """`reads` stands for a model that overlooks later passages."""
    text = _extract(question, tuple(passage["text"] for passage in passages[:reads]))
    unlucky = random.Random(question).random() < 0.3
    if fault == "abstains" and unlucky:
        return ABSTENTION
    if fault == "crashes" and unlucky:
        raise TimeoutError("the model did not answer")
    if fault == "figures":
        return re.sub(r"\b\d{2,4}\b(?!\])", lambda figure: str(int(figure[0]) * 3 + 7), text)
    if fault == "citations" and unlucky:
        return re.sub(r"\[\d+\]$", "[19]", text)
    return text
