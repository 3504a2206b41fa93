"""Searching a small corpus, for the tests of retrievers."""

from ragbench.config import load_config
from ragbench.model import Document, Query
from ragbench.retrieval.searcher import build_searcher
from ragbench.workspace import open_workspace

ANIMALS = {
    "cat": "The cat sleeps on the warm mat all day.",
    "dog": "A dog barks at the postman every morning.",
    "fish": "Fish swim in the cold river under the bridge.",
    "bird": "The bird builds a nest in the old tree.",
    "cow": "A cow eats green grass in the field.",
}


class Search:
    """One command's search: its replies, and what it noted and counted."""

    def __init__(self, texts, *questions, depth=10, **retrieval):
        corpus = {
            name: Document(name, each) if isinstance(each, str) else each for name, each in texts.items()
        }
        with open_workspace() as workspace:
            self.searcher = build_searcher(load_config({"retrieval": retrieval}).retrieval, corpus, workspace)
            queries = [Query(f"q{number}", question) for number, question in enumerate(questions)]
            self.replies = self.searcher.search(queries, depth)
        self.notes, self.computed, self.reused = workspace.notes, workspace.computed, workspace.reused

    @property
    def ids(self):
        return [passage.id for passage in self.replies[0].contexts]

    @property
    def scores(self):
        return [passage.score for passage in self.replies[0].contexts]
