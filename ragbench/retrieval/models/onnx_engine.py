"""A plain BERT on ONNX Runtime, without torch.

Each call takes one text on one core. No work goes on padding, the cores never wait for each other, and a
text's result does not depend on which texts came with it.
"""

import os
import time
from typing import Any

import numpy as np
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from ragbench.llm.model_files import ModelFiles
from ragbench.retrieval.models.bert_graph import INPUTS, bert_graph
from ragbench.retrieval.models.bert_layout import BertLayout
from ragbench.retrieval.models.output import Input, Output
from ragbench.retrieval.ranking import milliseconds_since


def _session(graph: bytes) -> Any:
    # ONNX Runtime reports to its maker from the moment that it is imported, unless this is set first.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


class OnnxEngine:
    def __init__(self, files: ModelFiles, layout: BertLayout, max_tokens: int | None, int8: bool) -> None:
        self._layout = layout
        self._tokenizer = Tokenizer.from_file(str(files.folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(max_tokens or layout.max_tokens)
        saved = load_file(files.folder / "model.safetensors")
        weights = {name.removeprefix("bert."): value for name, value in saved.items()}
        self._head = {
            name: value for name, value in weights.items() if name.startswith(("pooler", "classifier"))
        }
        graph = bert_graph(files.json("config.json"), weights, int8=int8, first_only=layout.head != "mean")
        self._session = _session(graph)

    def __call__(self, inputs: list[Input], kind: str, prompt: str) -> list[Output]:
        return [self._run(prompt + each) if isinstance(each, str) else self._run(*each) for each in inputs]

    def _run(self, text: str, second: str | None = None) -> Output:
        began = time.perf_counter()
        encoding = self._tokenizer.encode(text, second)
        columns = np.array([encoding.ids, encoding.type_ids, range(len(encoding))], np.int64)
        states = self._session.run(None, dict(zip(INPUTS, columns, strict=True)))[0]
        return Output(self._pool(states), bool(encoding.overflowing), milliseconds_since(began))

    def _pool(self, states: np.ndarray) -> np.ndarray:
        if self._layout.head == "classifier":
            return self._linear("classifier", np.tanh(self._linear("pooler.dense", states[0])))
        vector = states.mean(axis=0) if self._layout.head == "mean" else states[0]
        return vector / max(np.linalg.norm(vector), 1e-12) if self._layout.normalised else vector

    def _linear(self, name: str, x: np.ndarray) -> np.ndarray:
        # Not `@`, which would wake the threads of BLAS on cores that are already busy.
        return np.einsum("ij,j", self._head[f"{name}.weight"], x) + self._head[f"{name}.bias"]
