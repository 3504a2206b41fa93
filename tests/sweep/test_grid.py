"""Which retriever each swept key reaches."""

import pytest

from ragbench import RagbenchError
from ragbench.config import load_config
from ragbench.pipeline.sweep_grid import expand


def retrievers(given, sweep):
    keys = {f"retrieval.retriever{key}": values for key, values in sweep.items()}
    settings = expand(load_config({"retrieval": {"retriever": given}, "sweep": keys}))
    return [setting.config.retrieval.retriever for setting in settings]


@pytest.mark.parametrize(
    "sweep",
    [
        {"": [{"type": "hybrid", "retrievers": ["bm25", {"type": "dense", "model": "old"}]}]},
        {".type": ["hybrid"], ".retrievers": [["bm25", "dense"]]},
    ],
)
def test_a_swept_key_reaches_the_parts_of_a_swept_hybrid(sweep):
    found = retrievers("bm25", sweep | {".model": ["a", "b"]})
    assert [each.retrievers[1].model for each in found] == ["a", "b"]


def test_the_configs_key_reaches_the_swept_parts_that_lack_their_own():
    parts = ["bm25", {"type": "bm25-okapi", "language": "french"}]
    (found,) = retrievers({"language": "german"}, {".type": ["hybrid"], ".retrievers": [parts]})
    assert [part.language for part in found.retrievers] == ["german", "french"]


def test_a_swept_index_keeps_the_keys_that_a_hybrids_part_gives_it():
    given = {"type": "hybrid", "retrievers": ["bm25", {"type": "dense", "index": {"type": "hnsw", "m": 7}}]}
    exact, hnsw = (each.retrievers[1].index for each in retrievers(given, {".index": ["exact", "hnsw"]}))
    assert (exact.type, hnsw.type, hnsw.m) == ("exact", "hnsw", 7)


@pytest.mark.parametrize("parts", [None, "bm25", ["bm25", 3], ["bm25", "bm52"], ["bm25", {"type": []}]])
def test_faulty_parts_are_refused(parts):
    with pytest.raises(RagbenchError, match="retrievers"):
        retrievers("hybrid", {".retrievers": [parts], ".k1": [1]})


def test_an_override_adds_or_replaces_a_swept_key():
    written = {"sweep": {"retrieval.k": [1], "repeats": [2]}}
    config = load_config(written, {"sweep.retrieval.k": [3, 5], "sweep.retrieval.chunker.size": [9]})
    assert config.sweep == {"retrieval.k": [3, 5], "repeats": [2], "retrieval.chunker.size": [9]}
