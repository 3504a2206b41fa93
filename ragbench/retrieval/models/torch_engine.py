"""Any model that sentence-transformers loads, on any device that torch has."""

import time
from typing import Any

import numpy as np
import torch
from sentence_transformers import CrossEncoder, SentenceTransformer

from ragbench.llm.model_files import ModelFiles
from ragbench.retrieval.models.bert_layout import Task
from ragbench.retrieval.models.output import Input, Output
from ragbench.retrieval.ranking import milliseconds_since


class TorchEngine:
    def __init__(
        self, files: ModelFiles, task: Task, device: str, max_tokens: int | None, bfloat16: bool
    ) -> None:
        self._model: Any = (SentenceTransformer if task == "embed" else CrossEncoder)(
            str(files.folder), device=device
        )
        if max_tokens:
            self._model.max_seq_length = max_tokens
        if bfloat16:
            self._model.to(torch.bfloat16)
        # On a CPU, small batches stay in its cache and hold little padding.
        self._options = {"batch_size": 4 if device == "cpu" else 64, "show_progress_bar": False}

    def __call__(self, inputs: list[Input], kind: str, prompt: str) -> list[Output]:
        began = time.perf_counter()
        if kind == "pair":
            values = self._model.predict(inputs, activation_fn=torch.nn.Identity(), **self._options)
        else:
            encode = self._model.encode_query if kind == "query" else self._model.encode_document
            values = encode(inputs, prompt=prompt, **self._options)
        share = milliseconds_since(began) / len(inputs)
        cuts = self._cuts([prompt + each if isinstance(each, str) else each for each in inputs])
        return [Output(np.atleast_1d(value), cut, share) for value, cut in zip(values, cuts, strict=True)]

    def _cuts(self, inputs: list[Input]) -> list[bool]:
        limit, tokenizer = self._model.max_seq_length, getattr(self._model, "tokenizer", None)
        if not (callable(tokenizer) and isinstance(limit, int)):  # static embeddings read any length
            return [False] * len(inputs)
        encoded = tokenizer(inputs, truncation=True, max_length=limit + 1, verbose=False)
        return [len(ids) > limit for ids in encoded["input_ids"]]
