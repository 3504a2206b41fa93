"""A BERT encoder as an ONNX graph of fused operators, made from its weights in under a second.

Exporting through torch gives a slower graph, and takes longer than embedding a small corpus.
"""

from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from ragbench.model import Json

INPUTS = ("tokens", "segments", "positions")
_FUSED = ("Attention", "QAttention", "DynamicQuantizeMatMul", "Gelu")


class _Graph:
    def __init__(self, config: Json, weights: dict[str, np.ndarray], int8: bool) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self._config, self._weights, self._int8 = config, weights, int8

    def encoder(self) -> str:
        tables = [f"embeddings.{name}_embeddings.weight" for name in ("word", "token_type", "position")]
        looked_up = [
            self._op("Gather", self._weights[table], ids) for table, ids in zip(tables, INPUTS, strict=True)
        ]
        x = self._add_and_norm(self._op("Add", *looked_up[:2]), looked_up[2], "embeddings")
        for number in range(self._config["num_hidden_layers"]):
            layer = f"encoder.layer.{number}"
            attended = self._linear(self._attention(x, layer), f"{layer}.attention.output.dense")
            x = self._add_and_norm(attended, x, f"{layer}.attention.output")
            wide = self._op("Gelu", self._linear(x, f"{layer}.intermediate.dense"))
            x = self._add_and_norm(self._linear(wide, f"{layer}.output.dense"), x, f"{layer}.output")
        return x

    def _attention(self, x: str, layer: str) -> str:
        parts = [self._parameters(f"{layer}.attention.self.{name}") for name in ("query", "key", "value")]
        weight, bias = (np.concatenate(each) for each in zip(*parts, strict=True))
        heads = self._config["num_attention_heads"]
        if not self._int8:
            return self._op("Attention", x, weight.T, bias, num_heads=heads)
        small_x, x_scale, x_zero = self._node("DynamicQuantizeLinear", [x], outputs=3)
        small, scale = _quantise(weight)
        return self._op("QAttention", small_x, small, bias, x_scale, scale, "", x_zero, num_heads=heads)

    def _linear(self, x: str, name: str) -> str:
        weight, bias = self._parameters(name)
        if self._int8:
            return self._op("DynamicQuantizeMatMul", x, *_quantise(weight), "", bias)
        return self._op("Add", self._op("MatMul", x, weight.T), bias)

    def _add_and_norm(self, x: str, y: str, name: str) -> str:
        scale, bias = self._parameters(f"{name}.LayerNorm")
        epsilon = self._config.get("layer_norm_eps", 1e-12)
        return self._op("LayerNormalization", self._op("Add", x, y), scale, bias, epsilon=epsilon)

    def _parameters(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]

    def _op(self, kind: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        return self._node(kind, names, **attributes)[0]

    def _node(self, kind: str, inputs: list[str], outputs: int = 1, **attributes: Any) -> list[str]:
        names = [f"node{len(self.nodes)}.{number}" for number in range(outputs)]
        domain = "com.microsoft" if kind in _FUSED else ""
        self.nodes.append(helper.make_node(kind, inputs, names, domain=domain, **attributes))
        return names

    def _constant(self, value: np.ndarray) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(value), name))
        return name


def _quantise(weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One scale for each output. Seven bits, because AVX2 sums pairs of products in 16 and would overflow."""
    scale = np.maximum(np.abs(weight).max(axis=1), 1e-12) / 63
    return np.round(weight.T / scale).astype(np.int8), scale


def bert_graph(config: Json, weights: dict[str, np.ndarray], int8: bool) -> bytes:
    """It takes `INPUTS` for one unpadded text, and gives the last hidden states."""
    graph = _Graph(config, weights, int8)
    output = helper.make_tensor_value_info(graph.encoder(), TensorProto.FLOAT, None)
    inputs = [helper.make_tensor_value_info(name, TensorProto.INT64, [1, "length"]) for name in INPUTS]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "bert", inputs, [output], graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)],
        ir_version=8,
    )
    return model.SerializeToString()
