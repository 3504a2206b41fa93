"""Telling whether a model is a plain BERT, which ONNX Runtime can run from its weights alone.

Anything unfamiliar in its files leaves the model to sentence-transformers.
"""

from dataclasses import dataclass
from importlib.util import find_spec
from typing import Literal

from ragbench.llm.model_files import ModelFiles
from ragbench.model import Json

Task = Literal["embed", "rerank"]

# A graph with its weights must fit in one protobuf message of 2 GB.
_MOST_BYTES = 1_500_000_000
_PLAIN_CONFIG = {"hidden_act": "gelu", "position_embedding_type": "absolute", "is_decoder": False}
_PLAIN_TRANSFORMER: dict[str, list[object]] = {
    "do_lower_case": [False],
    "transformer_task": ["feature-extraction", "sequence-classification"],
    "module_output_name": ["token_embeddings", "scores"],
}
_POOLING_NAMES = {"pooling_mode_mean_tokens": "mean", "pooling_mode_cls_token": "cls"}


@dataclass(frozen=True, slots=True)
class BertLayout:
    head: str  # "mean" or "cls" pooling, or "classifier"
    normalised: bool
    max_tokens: int


def bert_layout(files: ModelFiles, task: Task) -> BertLayout | None:
    config, transformer = files.json("config.json"), files.json("sentence_bert_config.json")
    modules = [module["type"].rpartition(".")[2] for module in files.json("modules.json")]
    is_plain = (
        all(map(find_spec, ("onnx", "onnxruntime")))
        and config.get("model_type") == "bert"
        and "auto_map" not in config
        and config.get("dtype", config.get("torch_dtype")) in (None, "float32")
        and all(config.get(key, value) == value for key, value in _PLAIN_CONFIG.items())
        and all(
            key in ("max_seq_length", "modality_config") or value in _PLAIN_TRANSFORMER.get(key, [])
            for key, value in transformer.items()
        )
        and _has_plain_weights(files, task)
        and _has_plain_tokenizer(files)
    )
    if not is_plain or not (
        head := _classifier(files, modules) if task == "rerank" else _pooling(files, modules)
    ):
        return None
    limit = transformer.get("max_seq_length") or files.json("tokenizer_config.json").get("model_max_length")
    positions = config["max_position_embeddings"]
    return BertLayout(head, "Normalize" in modules, int(min(limit or positions, positions)))


def _has_plain_weights(files: ModelFiles, task: Task) -> bool:
    from safetensors import SafetensorError, safe_open

    path = files.folder / "model.safetensors"
    needed = "classifier.weight" if task == "rerank" else "embeddings.LayerNorm.weight"
    try:
        with safe_open(path, "numpy") as weights:
            return weights.get_slice(needed).get_dtype() == "F32" and path.stat().st_size < _MOST_BYTES
    except OSError, SafetensorError:
        return False


def _has_plain_tokenizer(files: ModelFiles) -> bool:
    """transformers rebuilds a tokenizer from its settings, so they must agree with tokenizer.json."""
    settings, normaliser = files.json("tokenizer_config.json"), files.json("tokenizer.json").get("normalizer")
    expected = {
        "type": "BertNormalizer",
        "clean_text": True,
        "handle_chinese_chars": settings.get("tokenize_chinese_chars", True),
        "strip_accents": settings.get("strip_accents"),
        "lowercase": settings.get("do_lower_case", True),
    }
    return normaliser == expected and settings.get("truncation_side", "right") == "right"


def _classifier(files: ModelFiles, modules: list[str]) -> str | None:
    prompted = files.json("config_sentence_transformers.json").get("default_prompt_name")
    return "classifier" if modules in ([], ["Transformer"]) and not prompted else None


def _pooling(files: ModelFiles, modules: list[str]) -> str | None:
    if files.json("config_sentence_transformers.json").get("truncate_dim"):
        return None
    if not modules:
        return "mean"
    if modules not in (["Transformer", "Pooling"], ["Transformer", "Pooling", "Normalize"]):
        return None
    pooling: Json = files.json(f"{files.json('modules.json')[1]['path']}/config.json")
    flags = [key for key, value in pooling.items() if key.startswith("pooling_mode_") and value]
    mode = pooling.get("pooling_mode") or (len(flags) == 1 and _POOLING_NAMES.get(flags[0]))
    return str(mode) if mode in ("mean", "cls") and pooling.get("include_prompt", True) else None
