"""A model on this machine: choosing its device, engine and precision, and running it in parallel."""

import platform
import shutil
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import batched
from pathlib import Path

from ragbench.errors import RagbenchError, describe, require_extra
from ragbench.llm.model_files import ModelFiles, locate
from ragbench.model import Json
from ragbench.parallel import SERIAL, ordered_map, threads
from ragbench.retrieval.models.bert_layout import BertLayout, Task, bert_layout
from ragbench.retrieval.models.output import Input, Output
from ragbench.retrieval.models.settings import LocalModelSettings
from ragbench.workspace import Workspace

# Raise it with any change to the graph: rounding to int8 makes much of the smallest difference.
_INT8_VERSION = 2
_LOADING = threading.Lock()


@dataclass(frozen=True, slots=True)
class LocalModel:
    """It pickles, and loads its weights at first use in each process."""

    files: ModelFiles
    task: Task
    device: str
    precision: str
    max_tokens: int | None
    # None when sentence-transformers must run it.
    layout: BertLayout | None

    @property
    def identity(self) -> Json:
        """All that its outputs depend on, beside the input."""
        identity = {
            "revision": self.files.revision,
            "precision": self.precision,
            "max_tokens": self.max_tokens,
        }
        return identity | ({"graph": _INT8_VERSION} if self.precision == "int8" else {})

    def run(self, workspace: Workspace, kind: str, prompt: str, inputs: Iterable[Input]) -> Iterator[Output]:
        from loky import cpu_count

        # torch spreads one batch over the cores itself, and sorts a large one by length.
        pool, size = (threads(cpu_count()), 8) if self.layout else (SERIAL, 256)
        if workspace.cluster:
            pool, size = workspace.cluster, max(size, 64)
        for outputs in ordered_map(partial(self._run_batch, kind, prompt), batched(inputs, size), pool):
            yield from outputs

    def _run_batch(self, kind: str, prompt: str, inputs: Sequence[Input]) -> list[Output]:
        with _LOADING:
            engine = _load(self)
        return engine(list(inputs), kind, prompt)


@lru_cache(maxsize=2)  # an embedder and a reranker
def _load(model: LocalModel) -> Callable[[list[Input], str, str], list[Output]]:
    files = model.files.on_this_machine()
    try:
        if model.layout:
            from ragbench.retrieval.models.onnx_engine import OnnxEngine

            return OnnxEngine(files, model.layout, model.max_tokens, model.precision == "int8")
        from ragbench.retrieval.models.torch_engine import TorchEngine

        return TorchEngine(files, model.task, model.device, model.max_tokens, model.precision == "bfloat16")
    except Exception as error:
        raise RagbenchError(f'The model "{files.name}" could not be loaded: {describe(error)}') from None


def open_model(settings: LocalModelSettings, task: Task, precision: str, workspace: Workspace) -> LocalModel:
    """Checks all that can be checked without loading the weights."""
    name, max_tokens = settings.model, settings.max_tokens
    require_extra("models", "sentence_transformers", f'The model "{name}"')
    files = locate(name, settings.revision, workspace)
    positions = files.json("config.json").get("max_position_embeddings")
    if max_tokens and positions and max_tokens > positions:
        raise RagbenchError(f'max_tokens is {max_tokens}, but "{name}" reads at most {positions}.')
    device = _best_device() if settings.device == "auto" else settings.device
    layout = None
    if precision == "int8" or (device == "cpu" and precision != "bfloat16"):
        layout = workspace.once(("layout", files, task), lambda: bert_layout(files, task))
    if precision == "int8" and not layout:
        raise RagbenchError(
            f'retrieval.precision: int8 needs a plain BERT, and "{name}" is not one. Use fastest.'
        )
    if precision == "fastest":
        precision = "int8" if layout else "bfloat16" if _has_bfloat16(device) else "full"
    if precision != "full":
        workspace.note(f"{name} ran in {precision}, so scores may differ a little from its own precision's.")
    return LocalModel(files, task, "cpu" if layout else device, precision, max_tokens, layout)


def _best_device() -> str:
    # Importing torch takes seconds, so it is asked only on a machine that may have a GPU.
    if not (shutil.which("nvidia-smi") or Path("/dev/kfd").exists() or platform.system() == "Darwin"):
        return "cpu"
    import torch

    return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"


def _has_bfloat16(device: str) -> bool:
    """In hardware. Where it is emulated it is slower than float32."""
    if device.startswith("cuda"):
        import torch

        return torch.cuda.is_bf16_supported(including_emulation=False)
    features = Path("/proc/cpuinfo")
    return device == "cpu" and features.exists() and b"_bf16" in features.read_bytes()
