"""Local models, against sentence-transformers itself. The models are tiny, with seeded random weights."""

import json
import shutil
import string
import subprocess
import sys
from contextlib import nullcontext
from importlib.util import find_spec

import numpy as np
import pytest
from searching import ANIMALS, Search
from support import read_jsonl

import ragbench
from ragbench import RagbenchError
from ragbench.parallel import processes
from ragbench.retrieval.embedders import EmbedderSettings
from ragbench.workspace import open_workspace

pytestmark = pytest.mark.skipif(not find_spec("onnxruntime"), reason='needs the "models" extra')
TEXTS = [*ANIMALS.values(), "", "  Łódź 商店 [SEP] café ", "long " * 200]


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    st = pytest.importorskip("sentence_transformers")
    import torch
    import transformers

    folder = tmp_path_factory.mktemp("models")
    letters = [*string.ascii_lowercase, *(f"##{letter}" for letter in string.ascii_lowercase)]
    words = sorted({word for text in ANIMALS.values() for word in text.lower().strip(".").split()} - {"a"})
    vocabulary = {
        token: n for n, token in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *words])
    }
    shape = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4, "intermediate_size": 96}

    def save(name, kind, **options):
        torch.manual_seed(0)
        config = transformers.BertConfig(
            vocab_size=len(vocabulary), max_position_embeddings=48, **shape, **options
        )
        model = kind(config)
        with torch.no_grad():  # biases start at 0 and norms at 1, which would hide their misuse
            for parameter in model.parameters():
                parameter += 0.1 * torch.randn_like(parameter)
        model.save_pretrained(folder / name)
        transformers.BertTokenizer(vocab=vocabulary).save_pretrained(folder / name)

    save("bare", transformers.BertModel)
    save("relu", transformers.BertModel, hidden_act="relu")
    save("cross", transformers.BertForSequenceClassification, num_labels=1)
    save("cross-relu", transformers.BertForSequenceClassification, num_labels=1, hidden_act="relu")
    prompted = st.SentenceTransformer(str(folder / "bare"), prompts={"query": "the ", "document": "old "})
    prompted.max_seq_length = 32
    prompted.save(str(folder / "prompted"))
    for mode in ("cls", "max"):
        shutil.copytree(folder / "prompted", folder / mode)
        pooling = folder / mode / "1_Pooling" / "config.json"
        pooling.write_text(pooling.read_text("utf-8").replace('"mean"', f'"{mode}"'), "utf-8")
    return folder


def embed(model, texts, kind="passage", precision="full", **settings):
    with open_workspace() as workspace:
        return EmbedderSettings(model=str(model), **settings).build(workspace, precision).outputs(texts, kind)


# The first three run on ONNX Runtime, the others on torch.
@pytest.mark.parametrize("name", ["bare", "prompted", "cls", "max", "relu"])
def test_vectors_equal_those_of_sentence_transformers(models, name):
    from sentence_transformers import SentenceTransformer

    oracle = SentenceTransformer(str(models / name))
    for kind, encode in (("query", oracle.encode_query), ("passage", oracle.encode_document)):
        outputs = embed(models / name, TEXTS, kind)
        np.testing.assert_allclose(outputs.values, encode(TEXTS), atol=2e-5)
        assert outputs.cut.tolist() == [False] * (len(TEXTS) - 1) + [True]


@pytest.mark.parametrize("name", ["cross", "cross-relu"])
def test_the_reranker_orders_the_top_as_the_cross_encoder_does(models, name):
    from sentence_transformers import CrossEncoder
    from torch.nn import Identity

    question, reranker = "cat dog fish bird cow", {"model": str(models / name), "depth": 4}
    texts = ANIMALS | {"cat": "The cat sleeps. " * 30}
    before = Search(texts, question).ids
    pairs = [(question, texts[each]) for each in before[:4]]
    scores = CrossEncoder(str(models / name)).predict(pairs, activation_fn=Identity())
    found = Search(texts, question, reranker=reranker)
    assert "cut some passages short" in found.notes[0]
    assert found.ids == [*(before[at] for at in np.argsort(-scores)), before[4]]
    assert found.scores[:4] == pytest.approx(sorted(scores, reverse=True), abs=1e-4)
    assert [passage.id for passage in found.replies[0].candidates] == before[:4]
    shallow = Search(texts, question, "zebra", depth=1, reranker=reranker)
    assert (shallow.ids, shallow.computed["reranker scores"]) == (found.ids[:1], 0)
    assert shallow.replies[1].contexts == []


def test_an_embedder_is_no_reranker(models):
    with pytest.raises(RagbenchError, match="is not a cross-encoder"):
        Search(ANIMALS, "cat", reranker=str(models / "bare"))


@pytest.mark.parametrize(("name", "precision"), [("bare", "int8"), ("relu", "bfloat16")])
def test_a_lower_precision_is_close_and_is_cached_apart(models, name, precision):
    low, full = (embed(models / name, TEXTS, precision=each).values for each in (precision, "full"))
    cosines = (low * full).sum(1) / np.linalg.norm(low, axis=1) / np.linalg.norm(full, axis=1)
    assert cosines.min() > 0.99 and np.abs(low - full).max() > 1e-4


@pytest.mark.parametrize("precision", ["full", "int8"])
def test_a_vector_does_not_depend_on_its_batch(models, precision, monkeypatch):
    together = embed(models / "bare", TEXTS, precision=precision).values
    monkeypatch.setenv("RAGBENCH_CACHE", "other")
    assert np.array_equal(embed(models / "bare", TEXTS[2:3], precision=precision).values[0], together[2])


def test_cut_chunks_are_reported_even_from_the_cache(models):
    retriever = {"type": "dense", "model": str(models / "bare"), "max_tokens": 16}
    for _ in ("computed", "cached"):
        found = Search(ANIMALS | {"long": "cat " * 20}, "cat", retriever=retriever)
        assert "cut 1 of 6 chunks short" in found.notes[0]


def test_a_changed_folder_is_another_model(models, tmp_path):
    shutil.copytree(models / "prompted", tmp_path / "mine")
    before = embed("mine", TEXTS).values
    shutil.copy(models / "cls" / "1_Pooling" / "config.json", tmp_path / "mine" / "1_Pooling")
    assert not np.allclose(embed("mine", TEXTS).values, before)


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("", {}, "holds no config.json"),
        ("absent", {}, "is not a folder"),
        ("bare", {"max_tokens": 99}, "reads at most 48"),
        ("relu", {"precision": "int8"}, "int8 needs a plain BERT"),
        ("bare", {"device": "cuda:99"}, "could not be loaded"),
    ],
)
def test_impossible_settings_are_refused(models, name, settings, message):
    with pytest.raises(RagbenchError, match=message):
        embed(models / name, TEXTS, **settings)


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(RagbenchError, match=r'pip install ".\[models\]"'):
        Search(ANIMALS, "cat", retriever="dense")


def test_a_sweep_names_its_precision_and_a_repeat_loads_no_model(models, monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    config = {
        "corpus": [{"id": name, "text": text} for name, text in ANIMALS.items()],
        "cases": [{"question": text, "gold": [name]} for name, text in ANIMALS.items()],
        "retrieval": {"retriever": {"type": "dense", "model": str(models / "bare"), "device": "cpu"}},
        "sweep": {"retrieval.retriever.type": ["bm25", "dense", "hybrid"]},
    }
    script = (
        "import json, os, sys, ragbench; sweep = ragbench.sweep(json.loads(sys.argv[1])); "
        "print(sweep.precision, *(name in sys.modules for name in ('onnxruntime', 'torch')), "
        "os.environ.get('ORT_DISABLE_TELEMETRY'))"
    )
    command = [sys.executable, "-c", script, json.dumps(config)]
    printed = [subprocess.check_output(command, encoding="utf-8").split() for _ in range(2)]
    assert printed == [["int8", "True", "False", "1"], ["int8", "False", "False", "None"]]


def test_worker_processes_give_the_results_of_one_process(models, monkeypatch):
    config = {
        "corpus": [{"id": name, "text": text} for name, text in ANIMALS.items()],
        "cases": [{"question": text[:20], "gold": [{"quote": text[-9:]}]} for text in ANIMALS.values()],
        "retrieval": {
            "retriever": {"type": "dense", "model": str(models / "bare")},
            "reranker": {"model": str(models / "cross"), "depth": 3},
        },
        "sweep": {"retrieval.chunker.size": [20, 50]},
    }
    here = ragbench.sweep(config)
    monkeypatch.setenv("RAGBENCH_CACHE", "other")
    monkeypatch.setattr("ragbench.workspace.ray_cluster", lambda address: nullcontext(processes()))
    spread = ragbench.sweep(config, ray="processes")
    assert spread.reuse == here.reuse
    for one, other in zip(here.results, spread.results, strict=True):
        assert (one["settings"], one["metrics"]) == (other["settings"], other["metrics"])
        ours, theirs = (read_jsonl(f"{each['run']}/cases.jsonl") for each in (one, other))
        assert [case["contexts"] for case in ours] == [case["contexts"] for case in theirs]
