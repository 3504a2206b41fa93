import json
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft202012Validator
from support import ROOT, cli

import ragbench
from ragbench import RagbenchError
from ragbench.config import load_config

EXAMPLES = sorted(ROOT.glob("configs/*.yaml"))


@pytest.fixture(scope="module")
def validator():
    schema = dict(ragbench.schema())
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)


def test_the_command_prints_and_writes_the_same_schema(validator):
    printed = json.loads(cli("schema", "--out", "schema.json").stdout)
    assert printed == json.loads(Path("schema.json").read_bytes()) == validator.schema


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.name)
def test_the_examples_hold_to_it(validator, path):
    validator.validate(yaml.safe_load(path.read_text(encoding="utf-8")))


@pytest.mark.parametrize(
    "config",
    [
        "retrieval:",
        "retrieval: {retriever: bm25, chunker: {size: 400}}",
        "retrieval: {retriever: {call: 'app:search'}}",
        "system: {type: python, call: 'app:ask'}",
        "generation: {generator: extractive, controls: [oracle]}",
        "assert: [{type: not-contains, value: sorry}]",
        "input: {map: {question: q}, sheet: May}",
        "retreival: {}",
        "retrieval: {k: 0}",
        "retrieval: {retriever: {type: bm52}}",
        "retrieval: {chunker: {type: recursive, sise: 400}}",
        "generation: {controls: [orakel]}",
    ],
)
def test_it_agrees_with_the_program(validator, config):
    written = yaml.safe_load(config)
    try:
        load_config(written)
    except RagbenchError:
        assert not validator.is_valid(written)
    else:
        validator.validate(written)
