"""The config: a YAML file, a dict, or the settings saved with a run."""

import os
from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PlainSerializer, PrivateAttr, WithJsonSchema, model_validator

from ragbench.apps.settings import SystemSettings
from ragbench.errors import RagbenchError
from ragbench.files import PathLike, to_json
from ragbench.formats.options import InputSettings
from ragbench.formats.run_folder import is_run, open_run
from ragbench.generation.extractive import Extractive
from ragbench.generation.settings import GeneratorSettings
from ragbench.grading.assertions.settings import Assertion
from ragbench.grading.checks import CitationSettings
from ragbench.grading.judges.settings import JudgeSettings
from ragbench.grading.offline import GraderSettings
from ragbench.model import Json
from ragbench.retrieval.settings import RetrievalSettings
from ragbench.settings import Settings, as_block, parse_settings, with_type
from ragbench.stats.gate_settings import GateSettings

IN_MEMORY = "<in memory>"


def _path_or_rows(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    several = isinstance(value, list) and value and isinstance(value[0], str)
    if several or isinstance(value, int | float | date | Mapping) or (isinstance(value, str) and not value):
        raise ValueError(f"expected one path, but found {value!r:.60}")
    return value


def source_name(source: Any) -> str | None:
    """How the manifest records a path, or rows that were passed from Python."""
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    return None if source is None else IN_MEMORY


Source = Annotated[
    Any, BeforeValidator(_path_or_rows), PlainSerializer(source_name), WithJsonSchema({"type": "string"})
]


class GenerationSettings(Settings):
    generator: GeneratorSettings = Field(default_factory=Extractive)
    controls: list[Literal["oracle", "closed_book"]] = Field(
        default_factory=list, description="Also answer from the gold alone, and from no context."
    )


class Config(Settings):
    name: str = Field("run", description="Names the run and its folder.", coerce_numbers_to_str=True)
    folder: str | None = Field(
        None,
        alias="base",
        exclude=True,
        description="Where paths and Python modules are found. By default the config's own folder.",
    )
    corpus: Source = Field(None, description="A file of documents, or a folder of them.")
    cases: Source = Field(None, description="A file of labelled cases.")
    dataset: Annotated[str | None, BeforeValidator(_path_or_rows)] = Field(
        None, description="A BEIR folder or a SQuAD file, for both corpus and cases."
    )
    split: str | None = Field(None, description="Which qrels of a BEIR folder to use.")
    input: InputSettings = Field(default_factory=InputSettings, description="How to read the files.")
    retrieval: RetrievalSettings | None = None
    generation: GenerationSettings | None = None
    system: SystemSettings | None = Field(None, description="An app that retrieves and answers in one call.")
    repeats: int = Field(1, ge=1, le=100, description="How many times each case is run.")
    citations: CitationSettings = Field(default_factory=CitationSettings)
    graders: GraderSettings = Field(default_factory=GraderSettings)
    judge: JudgeSettings | None = Field(
        None, description="A model that grades in place of the offline graders."
    )
    assertions: list[Assertion] = Field(
        default_factory=list, alias="assert", description="Held for every answer."
    )
    threshold: float | None = Field(None, ge=0, le=1, description="The pass mark for the assertions' mean.")
    max_cost: float | None = Field(None, ge=0, description="Stop when model calls have cost this much.")
    gate: GateSettings = Field(default_factory=GateSettings)
    sweep: dict[str, Annotated[list[Any], Field(min_length=1)]] = Field(
        default_factory=dict, description="Config keys, each with the values to try."
    )
    rank_by: str | None = Field(None, description="The metric by which a sweep ranks its settings.")

    _written: Json = PrivateAttr(default_factory=dict)
    _base: Path = PrivateAttr(default_factory=Path.cwd)
    _where: str = PrivateAttr("the config")

    @model_validator(mode="after")
    def _one_way_to_say_it(self) -> Self:
        if self.dataset is not None and (self.corpus is not None or self.cases is not None):
            raise ValueError('"dataset" gives both the corpus and the cases; remove it, or those two keys')
        if self.system and self.generation:
            raise ValueError('"system" stands in place of "generation"; keep one of them')
        if (
            self.system
            and self.retrieval
            and self.retrieval.model_fields_set & {"chunker", "retriever", "reranker"}
        ):
            raise ValueError(
                '"system" does its own retrieval; under "retrieval", keep only k, budget and metrics'
            )
        return self

    @property
    def base(self) -> Path:
        """The folder in which its paths and Python modules are found."""
        return self._base

    @property
    def where(self) -> str:
        return self._where

    def with_overrides(self, overrides: Mapping[str, Any]) -> Config:
        return _build(self._written, overrides, self._base, self._where)

    def as_json(self) -> Json:
        """Every setting, defaults too."""
        return self.model_dump(mode="json", fallback=str)

    def as_written(self) -> Json:
        """Only the settings that were given."""
        return self.model_dump(mode="json", fallback=str, exclude_unset=True)


def load_config(
    source: PathLike | Mapping[str, Any] | Config | None, overrides: Mapping[str, Any] | None = None
) -> Config:
    """`overrides` maps dotted keys, such as `retrieval.k`, to values."""
    overrides = overrides or {}
    if isinstance(source, Config):
        return source.with_overrides(overrides) if overrides else source
    if source is None or isinstance(source, Mapping):
        return _build(dict(source or {}), overrides, Path.cwd(), "the config")
    path = Path(source)
    if is_run(path):
        manifest = open_run(path).summary["manifest"]
        return _build(manifest["written"], overrides, Path(manifest["base"]), str(path / "run.json"))
    written = _read_yaml(path)
    return _build({"name": path.stem, **written}, overrides, path.resolve().parent, str(path))


def reading_overrides(columns: Mapping[str, str] | None, encoding: str | None) -> Json:
    """A verb's `map` and `encoding` arguments, as overrides of the config."""
    given = {"input.map": dict(columns or {}), "input.encoding": encoding}
    return {key: value for key, value in given.items() if value}


def _read_yaml(path: Path) -> Json:
    from ragbench.formats.yaml_text import MAX_CHARACTERS, parse_yaml

    try:
        with path.open(encoding="utf-8-sig") as file:
            written = parse_yaml(file.read(MAX_CHARACTERS + 1), str(path))
    except OSError as error:
        raise RagbenchError(
            f"{path}: {error.strerror}. `ragbench init DIR` writes a config to edit."
        ) from None
    except UnicodeDecodeError:
        raise RagbenchError(f"{path}: not UTF-8. Save the config as UTF-8.") from None
    if not isinstance(written, dict):
        raise RagbenchError(f'{path}: a config is keys and values, such as "cases: cases.jsonl".')
    return written


def _build(written: Json, overrides: Mapping[str, Any], base: Path, where: str) -> Config:
    # A bare `retrieval:` line reads as null, and asks for that experiment with its defaults.
    written = {k: {} if v is None and k in ("retrieval", "generation") else v for k, v in written.items()}
    for key, value in overrides.items():
        path = key.split(".", 1 if key.startswith("sweep.") else -1)  # a swept key has dots of its own
        written = _with_value(written, path, value, key)
    written = {key: value for key, value in written.items() if value is not None}
    config = parse_settings(Config, _spelled_out(written), where)
    try:
        to_json(config.as_written())
    except TypeError as error:
        raise RagbenchError(
            f"{where}: a value cannot be saved with the run ({error}). Put it in quotes."
        ) from None
    if config.folder is not None:
        base = (base / config.folder).resolve()
        written.pop("base", None)
    config._written, config._base, config._where = written, base, where
    return config


def _with_value(block: Any, path: list[str], value: Any, key: str) -> Any:
    """A copy of `block` with one value set. Whatever the path does not touch is shared."""
    if not path:
        return value
    step, *rest = path
    if isinstance(block, list) and step.isdecimal() and int(step) < len(block):
        return [
            _with_value(item, rest, value, key) if i == int(step) else item for i, item in enumerate(block)
        ]
    if block is not None and not isinstance(block, dict):
        raise RagbenchError(f'"{key}" cannot be set: "{step}" is not a key of {block!r:.60}.')
    inner = _opened(step, (block or {}).get(step))
    return {**(block or {}), step: _with_value(inner, rest, value, key)}


def _opened(key: str, value: Any) -> Any:
    """A short form as the block that it stands for, so that a key can be set inside it."""
    if key == "retrievers" and isinstance(value, list):
        return list(map(as_block, value))
    if key == "reranker" and isinstance(value, str):
        return {"model": value}
    return as_block(value) if key in (*DEFAULT_TYPES, "index") else value


DEFAULT_TYPES = {"system": "python", "retriever": "bm25", "generator": "extractive", "chunker": "recursive"}


def _spelled_out(block: Json) -> Json:
    """With each short form written out, and each type that was left out filled in."""
    spelled = dict(block)
    for key, value in block.items():
        if key in ("retrieval", "generation") and isinstance(value, dict):
            spelled[key] = _spelled_out(value)
        elif key in DEFAULT_TYPES:
            spelled[key] = with_type(value, DEFAULT_TYPES[key])
    return spelled
