"""Dense retrieval through a loopback endpoint, which needs no model."""

import random

import numpy as np
import pytest
from fake_endpoint import FakeEndpoint, Raw, embedding, refusal
from searching import ANIMALS, Search

import ragbench
from ragbench import RagbenchError

generator = random.Random(0)
MANY = {str(n): " ".join(f"w{generator.randrange(500)}" for _ in range(12)) for n in range(600)}
QUESTIONS = [" ".join(f"w{generator.randrange(500)}" for _ in range(5)) for _ in range(30)]


@pytest.fixture
def endpoint():
    with FakeEndpoint() as server:
        yield server


def dense(endpoint, options=None, **settings):
    return {
        "type": "dense",
        "endpoint": {"base_url": endpoint.url, "model": "m", **(options or {})},
        **settings,
    }


def sent(endpoint):
    texts = [text for request in endpoint.requests for text in request.body["input"]]
    endpoint.requests.clear()
    return texts


@pytest.mark.parametrize("similarity", ["cosine", "dot"])
def test_exact_search_equals_a_matrix_product(endpoint, similarity):
    vectors = np.array([embedding(text) for text in [*MANY.values(), *QUESTIONS]])
    if similarity == "cosine":
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    found = Search(MANY, *QUESTIONS, retriever=dense(endpoint, similarity=similarity))
    for reply, expected in zip(found.replies, vectors[600:] @ vectors[:600].T, strict=True):
        scores = [passage.score for passage in reply.contexts]
        assert scores == pytest.approx(np.sort(expected)[::-1][:10], abs=1e-5)
        assert scores == pytest.approx([expected[int(passage.id)] for passage in reply.contexts], abs=1e-5)


def test_equal_chunks_are_embedded_once_and_keep_the_corpus_order(endpoint):
    texts = {f"d{n}": "same words" for n in range(400, 0, -1)}
    assert Search(texts, *QUESTIONS, retriever=dense(endpoint)).ids == list(texts)[:10]
    assert sent(endpoint).count("same words") == 1


def test_editing_one_document_embeds_only_its_chunks(endpoint):
    Search(ANIMALS, "cat", retriever=dense(endpoint))
    assert len(sent(endpoint)) == 6
    Search(ANIMALS | {"dog": "The dog is new."}, "cat", retriever=dense(endpoint))
    assert sent(endpoint) == ["The dog is new."]


def test_prompts_and_revision_are_part_of_the_cache_key(endpoint):
    Search(ANIMALS, "cat", retriever=dense(endpoint))
    sent(endpoint)
    Search(ANIMALS, "cat", retriever=dense(endpoint, query_prompt="query: "))
    assert sent(endpoint) == ["query: cat"]
    Search(ANIMALS, "cat", retriever=dense(endpoint, {"revision": 2}))
    assert len(sent(endpoint)) == 6


def test_a_failed_run_keeps_the_embeddings_that_it_got():
    with FakeEndpoint(lambda request: refusal(400) if request.number == 3 and failing else None) as endpoint:
        failing, retriever = True, dense(endpoint, {"batch_size": 1, "concurrency": 1})
        with pytest.raises(RagbenchError, match="could not embed"):
            Search(ANIMALS, "cat", retriever=retriever)
        failing = False
        assert Search(ANIMALS, "cat", retriever=retriever).computed["embeddings"] == 3


def test_vectors_of_two_lengths_are_refused():
    def respond(request):
        return Raw(200, {"data": [{"embedding": [1.0] * len(text)} for text in request.body["input"]]})

    with FakeEndpoint(respond) as endpoint:
        for texts in ({"a": "one", "b": "three"}, {"a": "three"}):
            with pytest.raises(RagbenchError, match="differ in length"):
                Search(texts, "cat", retriever=dense(endpoint))


@pytest.mark.parametrize("index", [{"type": "ivf", "nprobe": 1}, {"type": "hnsw", "m": 2, "ef_search": 1}])
def test_an_approximate_index_reports_its_loss(endpoint, index):
    exact = Search(MANY, *QUESTIONS, retriever=dense(endpoint))
    for _ in ("computed", "cached"):
        rough = Search(MANY, *QUESTIONS, retriever=dense(endpoint, index=index))
        kept = np.mean(
            [
                sum(passage.score >= best.contexts[-1].score for passage in got.contexts) / 10
                for got, best in zip(rough.replies, exact.replies, strict=True)
            ]
        )
        assert 0.1 < kept < 0.95
        assert rough.searcher.identity["recall_against_exact"] == pytest.approx(kept, abs=0.02)
        assert "of the top 10 that exact search finds" in rough.notes[0]


def test_searching_every_cluster_loses_nothing(endpoint):
    found = Search(
        MANY, *QUESTIONS, retriever=dense(endpoint, index={"type": "ivf", "nlist": 8, "nprobe": 8})
    )
    assert found.searcher.identity["recall_against_exact"] == 1


def test_more_clusters_than_chunks_fail_before_any_embedding(endpoint):
    with pytest.raises(RagbenchError, match="nlist is 9, but there are 5 chunks"):
        Search(ANIMALS, "cat", retriever=dense(endpoint, index={"type": "ivf", "nlist": 9}))
    assert not endpoint.requests


def test_a_dry_run_sends_nothing_and_caches_no_placeholder(endpoint):
    config = {
        "corpus": [{"id": name, "text": text} for name, text in ANIMALS.items()],
        "cases": [{"question": "cow eats grass", "gold": ["cow"]}],
        "retrieval": {"retriever": dense(endpoint)},
    }
    assert ragbench.run(config, dry_run=True).usage["calls"] == 2
    assert not endpoint.requests
    assert ragbench.run(config).metrics["recall@1"]["value"] == 1
