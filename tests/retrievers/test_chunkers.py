import json
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from searching import Search

import ragbench
from ragbench import RagbenchError
from ragbench.config import load_config
from ragbench.model import Document
from ragbench.workspace import Workspace

PIECES = [
    "word ",
    "Łódź ",
    "商店九点开门。",
    "😀",
    "e\u0301",
    ". ",
    "\n",
    "\r\n",
    "\n\n",
    "# Title\n",
    "- item\n",
    "1. ",
    "|a|b|\n",
]
texts = st.lists(st.sampled_from(PIECES), max_size=120).map("".join)


def spans(text, **chunker):
    settings = load_config({"retrieval": {"chunker": chunker}}).retrieval.chunker
    return settings.build(Workspace())(Document("d", text))


def pieces(text, **chunker):
    return [text[start:end] for start, end in spans(text, **chunker)]


def uncovered(text, found):
    held = {at for start, end in found for at in range(start, end)}
    return "".join(letter for at, letter in enumerate(text) if at not in held).strip()


@pytest.mark.parametrize("kind", ["recursive", "markdown", "sentence"])
@given(text=texts, size=st.integers(2, 60), share=st.sampled_from([0, 0, 0.3, 0.9]))
def test_chunks_fit_their_size_and_lose_no_text(kind, text, size, share):
    found = spans(text, type=kind, size=size, overlap=int(size * share))
    assert uncovered(text, found) == ""
    assert all(0 < end - start <= size for start, end in found)
    for (_, end), (next_start, next_end) in pairwise(found):
        assert end < next_end and end - next_start <= int(size * share)


def test_a_long_document_is_cut_as_the_library_cuts_it_whole():
    from semantic_text_splitter import TextSplitter

    text = "".join(f"Sentence number {n} ends here.{' ' if n % 7 else chr(10) * 2}" for n in range(4000))
    assert pieces(text, type="recursive", size=300) == TextSplitter(300).chunks(text)


def test_text_with_no_boundary_is_cut_evenly():
    assert spans("商" * 30_000, type="recursive", size=10) == [(at, at + 10) for at in range(0, 30_000, 10)]


def test_markdown_is_cut_at_headings():
    text = "# Fees\n\nOne.\n\n# Hours\n\nNine to five, on weekdays."
    assert pieces(text, type="markdown", size=40) == [
        "# Fees\n\nOne.",
        "# Hours\n\nNine to five, on weekdays.",
    ]


def test_sentences_stay_whole_and_overlap_whole():
    text = "Dr. Lee came. She sat down. We ate well. All left."
    assert pieces(text, type="sentence", size=30, overlap=14) == [
        "Dr. Lee came. She sat down.",
        "She sat down. We ate well.",
        "We ate well. All left.",
    ]
    assert len(pieces(text, type="sentence", sentences=1)) == 4


def test_tokens_are_counted_past_the_tokenizers_own_truncation_and_padding(tmp_path):
    tokenizers = pytest.importorskip("tokenizers")
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel({"?": 0, "pad": 1}, unk_token="?"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    tokenizer.enable_truncation(4)
    tokenizer.enable_padding(length=50, pad_id=1)
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    found = pieces(" ".join(f"w{n}" for n in range(25)), type="token", size=10, tokenizer=".")
    assert [len(piece.split()) for piece in found] == [10, 10, 5]


def test_a_file_that_is_no_tokenizer_is_refused(tmp_path):
    (tmp_path / "other.json").write_text(json.dumps({"a": 1}), encoding="utf-8")
    with pytest.raises(RagbenchError, match="holds no valid tokenizer"):
        spans("text", type="token", tokenizer="other.json")


def test_a_users_pieces_are_located_even_where_text_repeats():
    assert spans("ab ab ab", call=str.split) == [(0, 2), (3, 5), (6, 8)]
    assert spans("a b a b c", call=lambda text: ["a b a", "a b c"]) == [(0, 5), (4, 9)]
    assert spans("abcdef", call=lambda text, n: [(0, n), (n, 6)], params={"n": 2}) == [(0, 2), (2, 6)]


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda text: [text.upper()], "is not in the text"),
        (lambda text: [(0, 99)], "not a span"),
        (lambda text: 1 / 0, "ZeroDivision"),
    ],
)
def test_a_faulty_chunker_names_the_document(function, message):
    with pytest.raises(RagbenchError, match=f'document "d".*{message}'):
        spans("some text", call=function)


def test_overlap_must_be_under_size():
    with pytest.raises(RagbenchError, match=r"overlap \(50\) must be less than size \(50\)"):
        spans("text", size=50, overlap=50)


def test_passages_carry_exact_offsets_and_ids():
    texts = {"long": "😀 First part here.\n\nSecond part here.", "short": " One part.\n"}
    found = Search(texts, "part", chunker={"size": 20})
    assert sorted(found.ids) == ["long#0", "long#1", "short"]
    assert all(texts[each.doc][each.start : each.end] == each.text for each in found.replies[0].contexts)
    assert found.searcher.chunk_spans("long") == [(0, 18), (20, 37)]


def test_a_chunk_never_takes_the_id_of_another_document():
    corpus = [
        {"id": "faq", "text": "Cats sleep a lot here.\n\nRefunds take ten days."},
        {"id": "faq#1", "text": "Dogs bark."},
    ]
    cases = [{"question": "refunds", "gold": ["faq#1"]}]
    run = ragbench.run({"corpus": corpus, "cases": cases, "retrieval": {"chunker": {"size": 25}}}, out="run")
    assert [passage["id"] for row in run.rows() for passage in row["contexts"]] == ["faq##1"]
    assert run.metrics["recall@5"]["value"] == 0
