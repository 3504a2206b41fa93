import pytest
import yaml
from jsonschema import Draft202012Validator

import ragbench
from ragbench import RagbenchError
from ragbench.config import load_config


@pytest.fixture(scope="module")
def validator():
    return Draft202012Validator(dict(ragbench.schema()))


@pytest.mark.parametrize(
    "retrieval",
    [
        "reranker: my-folder",
        "reranker: {model: my-folder}",
        "reranker: null",
        "retriever: {type: dense, index: hnsw}",
        "retriever: {type: dense, index: {type: ivf, nprobe: 2}}",
        "retriever: {type: hybrid, retrievers: [bm25, dense]}",
        "retriever: {type: hybrid, retrievers: [{language: german}, {type: dense, index: ivf}]}",
    ],
)
def test_the_schema_takes_what_the_program_takes(validator, retrieval):
    config = {"retrieval": yaml.safe_load(retrieval)}
    load_config(config)
    validator.validate(config)


@pytest.mark.parametrize(
    "retrieval",
    [
        "reranker: ''",
        "reranker: {modle: my-folder}",
        "retriever: {type: dense, index: hnws}",
        "retriever: {type: dense, index: {m: 8}}",
        "retriever: {type: hybrid, retrievers: [bm52, dense]}",
    ],
)
def test_the_schema_refuses_what_the_program_refuses(validator, retrieval):
    config = {"retrieval": yaml.safe_load(retrieval)}
    with pytest.raises(RagbenchError):
        load_config(config)
    assert not validator.is_valid(config)


@pytest.mark.parametrize(
    ("short", "key", "spelled"),
    [
        ("reranker: mine", "reranker.depth", "reranker: {model: mine, depth: 7}"),
        (
            "retriever: {type: dense, index: hnsw}",
            "retriever.index.m",
            "retriever: {type: dense, index: {type: hnsw, m: 7}}",
        ),
        (
            "retriever: {type: hybrid, retrievers: [bm25, dense]}",
            "retriever.retrievers.0.k1",
            "retriever: {type: hybrid, retrievers: [{k1: 7}, dense]}",
        ),
    ],
)
def test_a_key_can_be_set_inside_a_short_form(short, key, spelled):
    config = load_config({"retrieval": yaml.safe_load(short)}, {f"retrieval.{key}": 7})
    assert config.retrieval == load_config({"retrieval": yaml.safe_load(spelled)}).retrieval
