"""Finding a model's files, by hub name or folder, without loading it."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson

from ragbench.cache import digest
from ragbench.errors import RagbenchError, require_extra
from ragbench.workspace import Workspace

# The same weights again, for other frameworks.
_OTHER_FORMATS = ["onnx/*", "openvino/*", "coreml/*", "*.onnx", "*.gguf", "*.h5", "*.ot", "*.msgpack"]


@dataclass(frozen=True, slots=True)
class ModelFiles:
    name: str
    folder: Path
    # The hub's commit, or a hash of the folder's content.
    revision: str

    def json(self, name: str, default: Any = None) -> Any:
        path = self.folder / name
        try:
            return orjson.loads(path.read_bytes()) if path.is_file() else default or {}
        except orjson.JSONDecodeError as error:
            raise RagbenchError(f"{path}: not valid JSON ({error}). Fetch the model again.") from None

    def on_this_machine(self) -> ModelFiles:
        """A cluster's node downloads a hub model itself."""
        return self if self.folder.is_dir() else _download(self.name, self.revision)


def locate(name: str, revision: str | None, workspace: Workspace) -> ModelFiles:
    def find() -> ModelFiles:
        folder = workspace.path(name)
        files = _in_folder(name, folder, workspace) if folder.is_dir() else _download(name, revision)
        if not any((files.folder / each).is_file() for each in ("config.json", "modules.json")):
            raise RagbenchError(f'"{name}" is not a model: {files.folder} holds no config.json.')
        return files

    return workspace.once(("model files", name, revision), find)


def tokenizer_json(name: str, workspace: Workspace) -> str:
    """A tokenizer's definition, with padding and truncation off so that it counts every token."""

    def read() -> str:
        path = workspace.path(name)
        if not path.exists():
            path = _snapshot(name, None, allow_patterns=["tokenizer.json"])
        path = path / "tokenizer.json" if path.is_dir() else path
        try:
            definition = orjson.loads(path.read_bytes())
            definition["model"]
        except OSError, ValueError, KeyError, TypeError:
            raise RagbenchError(
                f'retrieval.chunker.tokenizer: "{name}" holds no valid tokenizer.json.'
            ) from None
        return orjson.dumps(definition | {"padding": None, "truncation": None}).decode()

    return workspace.once(("tokenizer", name), read)


def _in_folder(name: str, folder: Path, workspace: Workspace) -> ModelFiles:
    paths = {str(path.relative_to(folder)): path for path in folder.rglob("*") if path.is_file()}
    paths = {inner: path for inner, path in paths.items() if not inner.startswith(".")}
    stamps = {str(path): (path.stat().st_size, path.stat().st_ctime_ns) for path in paths.values()}
    key = f"folder:{digest(stamps)}"
    if (content := workspace.cache.get(key)) is None:
        content = digest({inner: _hash(path) for inner, path in paths.items()}).encode()
        workspace.cache.put(key, content)
    return ModelFiles(name, folder.absolute(), content.decode())


def _hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _download(name: str, revision: str | None) -> ModelFiles:
    folder = _snapshot(name, revision, ignore_patterns=[*_OTHER_FORMATS, "pytorch_model*.bin"])
    if not any(folder.glob("*.safetensors")):
        folder = _snapshot(name, revision, ignore_patterns=_OTHER_FORMATS)
    return ModelFiles(name, folder, folder.name)


def _snapshot(name: str, revision: str | None, **patterns: Any) -> Path:
    require_extra("models", "huggingface_hub", f'Fetching "{name}"')
    from huggingface_hub import constants, snapshot_download
    from tqdm import tqdm

    class Silent(tqdm):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options | {"disable": True})

    # People write a huge number for "no limit", and one over 24 days overflows the hub client's sockets.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, 86_400)
    repository = name if "/" in name else f"sentence-transformers/{name}"
    try:
        return Path(snapshot_download(repository, revision=revision, tqdm_class=Silent, **patterns))
    except Exception as error:  # the hub's client raises several unrelated families
        raise RagbenchError(
            f'The model "{name}" is not a folder, and the Hugging Face Hub did not give it '
            f"({type(error).__name__}). Check the name and the network, or give the model's folder."
        ) from None
