"""A BERT encoder as an ONNX graph of fused operators, made from its weights in under a second.

Exporting through torch gives a slower graph, and takes longer than embedding a small corpus.
"""

from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from ragbench.model import Json

INPUTS = ("tokens", "segments", "positions")
_FUSED = ("DynamicQuantizeMatMul", "FastGelu")
_FIRST = np.array([0])


class _Graph:
    """Each value has one row for each token."""

    def __init__(self, config: Json, weights: dict[str, np.ndarray], int8: bool) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self._config, self._weights, self._int8 = config, weights, int8

    def encoder(self, first_only: bool) -> str:
        tables = [f"embeddings.{name}_embeddings.weight" for name in ("word", "token_type", "position")]
        looked_up = [
            self._op("Gather", self._weights[table], ids) for table, ids in zip(tables, INPUTS, strict=True)
        ]
        x = self._add_and_norm(self._op("Add", *looked_up[:2]), looked_up[2], "embeddings")
        *earlier, last = (f"encoder.layer.{number}" for number in range(self._config["num_hidden_layers"]))
        for layer in earlier:
            x = self._layer(x, x, layer)
        return self._layer(self._op("Gather", x, _FIRST) if first_only else x, x, last)

    def _layer(self, wanted: str, every: str, layer: str) -> str:
        """The next states of the `wanted` tokens, which attend to `every` token."""
        attended = self._linear(self._attention(wanted, every, layer), f"{layer}.attention.output.dense")
        x = self._add_and_norm(attended, wanted, f"{layer}.attention.output")
        # The quicker GELU is off by less than int8 can tell.
        wide = self._op("FastGelu" if self._int8 else "Gelu", self._linear(x, f"{layer}.intermediate.dense"))
        return self._add_and_norm(self._linear(wide, f"{layer}.output.dense"), x, f"{layer}.output")

    def _attention(self, wanted: str, every: str, layer: str) -> str:
        parts = [
            self._op("Unsqueeze", self._linear(x, f"{layer}.attention.self.{name}"), _FIRST)
            for name, x in (("query", wanted), ("key", every), ("value", every))
        ]
        heads = self._config["num_attention_heads"]
        return self._op(
            "Squeeze", self._op("Attention", *parts, q_num_heads=heads, kv_num_heads=heads), _FIRST
        )

    def _linear(self, x: str, name: str) -> str:
        weight, bias = self._parameters(name)
        if self._int8:
            return self._op("DynamicQuantizeMatMul", x, *_quantise(weight), "", bias)
        return self._op("Gemm", x, weight, bias, transB=1)

    def _add_and_norm(self, x: str, y: str, name: str) -> str:
        scale, bias = self._parameters(f"{name}.LayerNorm")
        epsilon = self._config.get("layer_norm_eps", 1e-12)
        return self._op("LayerNormalization", self._op("Add", x, y), scale, bias, epsilon=epsilon)

    def _parameters(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]

    def _op(self, kind: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output, domain = f"node{len(self.nodes)}", "com.microsoft" if kind in _FUSED else ""
        self.nodes.append(helper.make_node(kind, names, [output], domain=domain, **attributes))
        return output

    def _constant(self, value: np.ndarray) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(value), name))
        return name


def _quantise(weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One scale for each output. Seven bits, because AVX2 sums pairs of products in 16 and would overflow."""
    scale = np.maximum(np.abs(weight).max(axis=1), 1e-12) / 63
    return np.round(weight.T / scale).astype(np.int8), scale


def bert_graph(config: Json, weights: dict[str, np.ndarray], *, int8: bool, first_only: bool) -> bytes:
    """It takes `INPUTS` for one unpadded text, and gives the last states of each token, or of the first."""
    graph = _Graph(config, weights, int8)
    output = helper.make_tensor_value_info(graph.encoder(first_only), TensorProto.FLOAT, None)
    inputs = [helper.make_tensor_value_info(name, TensorProto.INT64, ["length"]) for name in INPUTS]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "bert", inputs, [output], graph.constants),
        opset_imports=[helper.make_opsetid("", 23), helper.make_opsetid("com.microsoft", 1)],
        ir_version=11,
    )
    return model.SerializeToString()
