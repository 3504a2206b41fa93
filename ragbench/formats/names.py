"""The one table of field names: ours, and what other tools call the same things."""

from collections.abc import Iterable
from functools import lru_cache

Names = dict[str, tuple[str, ...]]

# A field's own name wins, and the others are then metadata. Two of the others that disagree are refused.
ROW_NAMES: Names = {
    "id": (),
    "question": ("user_input", "input", "query"),
    "history": ("chat_history",),
    "reference": (
        *("references", "ground_truth", "ground_truths", "expected_output", "gt_answer"),
        *("reference_answer", "expected_answer", "gold_answer"),
    ),
    "gold": (),
    "gold_ids": ("reference_context_ids",),
    "gold_quotes": ("reference_contexts", "ground_truth_contexts"),
    "needs": (),
    "answerable": (),
    "slice": ("slices",),
    "group": (),
    "weight": (),
    "assert": ("assertions",),
    "threshold": (),
    "labels": (),
    "contexts": ("retrieved_contexts", "retrieval_context", "retrieved_context"),
    "context_ids": ("retrieved_context_ids",),
    "retrieved": (),
    "window": (),
    "answer": ("response", "actual_output"),
    "citations": (),
    "model": (),
    "latency_ms": (),
    "usage": (),
    "cost": (),
    "error": (),
    "scores": ("recorded_scores",),
    "time": (),
    "signal": (),
    "arm": (),
    "prompt": (),
    "tool_calls": (),
    "metadata": (),
}

# Read only where no column above gives the field. The first one present is taken.
ROW_FALLBACKS: Names = {
    "id": ("query_id", "question_id", "qid", "_id"),
    "time": ("timestamp", "datetime", "date", "created_at"),
    "tool_calls": ("tools_called",),
    "cost": ("token_cost",),
}

# Logs use these words for other things, so a value that does not fit the field is metadata.
LOOSE_NAMES = (
    *("input", "query", "response", "references", "chat_history", "assertions", "retrieved", "cost"),
    *("_id", "timestamp", "datetime", "date", "created_at", "token_cost"),
)

# Fields that several columns build together.
PARTS = {"gold_ids": "gold", "gold_quotes": "gold", "context_ids": "contexts"}

# Beside any of these, `context` is DeepEval's: the ideal passages, not the retrieved ones.
DEEPEVAL_NAMES = ("actual_output", "expected_output", "retrieval_context")

# Fields that hold keys and values, which a table may spread over columns such as `labels.faithfulness`.
KEYED_FIELDS = ("labels", "scores", "usage", "metadata")

# A slip in one of these names would change the numbers unseen.
GUARDED_FIELDS = (
    *("question", "history", "reference", "gold", "gold_ids", "gold_quotes", "needs", "answerable"),
    *("weight", "assert", "threshold", "contexts", "context_ids", "window", "answer"),
)

# In the three tables below, the first name present is taken.
DOCUMENT_NAMES: Names = {
    "id": ("_id", "doc_id", "document_id", "corpus_id", "pid"),
    "text": ("contents", "content", "page_content", "body", "passage", "document"),
    "title": (),
    "url": (),
}

PASSAGE_NAMES: Names = {
    "id": ("chunk_id", "node_id", "passage_id", "_id"),
    "text": ("content", "contents", "page_content", "passage", "chunk", "snippet", "body", "context"),
    "doc": ("doc_id", "document_id"),
    "start": (),
    "end": (),
    "score": (),
    "url": (),
    "title": (),
    "rank": (),
}

GOLD_NAMES: Names = {
    "id": ("doc", "doc_id", "document_id", "corpus_id"),
    "grade": ("relevance", "rel", "score"),
    "start": (),
    "end": (),
    "quote": ("text",),
}

MAPPABLE = tuple(dict.fromkeys([*ROW_NAMES, *DOCUMENT_NAMES]))

# Words in their own right, though one letter from a field.
_NOT_SLIPS = frozenset(
    {"content", "contents", "contests", "answerer", "good", "goal", "golf", "asset", "assets", "assent"}
    | {"need", "nerds", "windows", "widow", "wight", "contextid", "grader", "graded", "scope", "store"}
    | {"test", "chunkidx", "docidx"}
)


def is_mappable(field: str) -> bool:
    parent, _, key = field.partition(".")
    return field in MAPPABLE or (parent in KEYED_FIELDS and bool(key))


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """One spelling for `Actual Output`, `actualOutput` and `actual_output`. `_id` stays apart from `id`."""
    name = name.strip().casefold()
    return "_" * name.startswith("_") + "".join(letter for letter in name if letter.isalnum())


def spellings(table: Names) -> dict[str, str]:
    """Each folded name with its field, in order of preference."""
    return {fold(name): field for field, names in table.items() for name in (field, *names)}


ROW_SPELLINGS = spellings(ROW_NAMES)
KNOWN_COLUMNS = frozenset({*ROW_SPELLINGS, *spellings(ROW_FALLBACKS), *spellings(DOCUMENT_NAMES)})


def columns_by_field(table: Names, columns: Iterable[str]) -> dict[str, str]:
    """For each field of a table, the preferred one of the columns that name it."""
    present = {fold(column): column for column in columns}
    return {field: present[name] for name, field in reversed(spellings(table).items()) if name in present}


def misspelt(column: str, known: dict[str, str]) -> str | None:
    """The field whose name is one slip of the keyboard from `column`."""
    word = fold(column)
    if word in _NOT_SLIPS or word[-1:].isdigit():
        return None
    slips = (field for name, field in known.items() if len(name) > 3 and _one_slip_apart(word, name))
    return next(slips, None)


def _one_slip_apart(word: str, name: str) -> bool:
    # Slips seldom fall on the first letter, and `height` and `preference` are not slips.
    if word == name or word[:1] != name[:1]:
        return False
    while word[:1] == name[:1]:
        word, name = word[1:], name[1:]
    swapped = word[1::-1] + word[2:]
    return word[1:] == name[1:] or word[1:] == name or word == name[1:] or swapped == name
