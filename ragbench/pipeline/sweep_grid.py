"""The settings that a `sweep` block stands for, each as a config of its own."""

import math
from dataclasses import dataclass
from itertools import product
from typing import Any, get_args

from ragbench.cache import digest
from ragbench.config import Config
from ragbench.errors import RagbenchError
from ragbench.generation.settings import GeneratorSettings
from ragbench.model import Json
from ragbench.retrieval.chunkers import ChunkerSettings
from ragbench.retrieval.dense import IndexSettings
from ragbench.retrieval.retrievers import RetrieverSettings
from ragbench.settings import Settings, with_type

MOST_SETTINGS = 1000

# The blocks whose keys depend on their `type`. One that lies inside another comes before it.
_TYPED_BLOCKS = {
    "retrieval.chunker": ChunkerSettings,
    "retrieval.retriever.index": IndexSettings,
    "retrieval.retriever": RetrieverSettings,
    "generation.generator": GeneratorSettings,
}
_DEFAULT_HYBRID = ("bm25", "dense")


@dataclass(frozen=True, slots=True)
class Setting:
    values: Json  # the swept keys that apply to it
    config: Config


def expand(config: Config) -> list[Setting]:
    """Every combination, validated. Those that come to the same config are run once."""
    _check(config)
    keys = list(config.sweep)
    settings: dict[str, Setting] = {}
    for combination in product(*config.sweep.values()):
        values = _under_no_null(dict(zip(keys, combination, strict=True)))
        overrides = dict(values)
        for path in _TYPED_BLOCKS:
            if _type_matters(config, path, values):
                overrides, dropped = _fitted_to_type(config, path, overrides)
                values = {key: value for key, value in values.items() if not _is_within(key, dropped)}
        # A whole block is set before any key inside it.
        ordered = dict(sorted(overrides.items(), key=lambda item: item[0].count(".")))
        try:
            own = config.with_overrides({**ordered, "sweep": None, "rank_by": None})
        except RagbenchError as error:
            raise RagbenchError(f"{error} (in the sweep's setting {values})") from None
        # Two functions may share a name, so the values count beside the config's JSON.
        settings.setdefault(digest(own.as_json(), values), Setting(values, own))
    return list(settings.values())


def _check(config: Config) -> None:
    if not config.sweep:
        raise RagbenchError(
            f'{config.where}: there is nothing to sweep. Add "sweep: {{retrieval.chunker.size: [400, 800]}}".'
        )
    for key in config.sweep:
        if key.partition(".")[0] in ("sweep", "rank_by", "max_cost", "base"):
            raise RagbenchError(f'{config.where}: sweep: "{key}" belongs to the sweep as a whole. Remove it.')
    count = math.prod(map(len, config.sweep.values()))
    if count > MOST_SETTINGS:
        raise RagbenchError(
            f"{config.where}: sweep: {count:,} combinations, past the limit of {MOST_SETTINGS:,}."
        )


def _under_no_null(values: Json) -> Json:
    """Where the reranker is swept to null, `retrieval.reranker.depth` must not bring it back."""
    absent = {key for key, value in values.items() if value is None}
    return {key: value for key, value in values.items() if not _is_within(key, absent - {key})}


def _is_within(key: str, blocks: set[str]) -> bool:
    return any(f"{key}.".startswith(f"{block}.") for block in blocks)


def _type_matters(config: Config, path: str, values: Json) -> bool:
    """Whether the block's type is swept, or a key of a hybrid, which may belong to one of its parts."""
    if path in values or f"{path}.type" in values:
        return True
    return _given(config, path).get("type") == "hybrid" and any(key.startswith(f"{path}.") for key in values)


def _fitted_to_type(config: Config, path: str, overrides: Json) -> tuple[Json, set[str]]:
    """Give a block only its own type's keys: `language` to bm25, `model` to dense, and both to a hybrid."""
    keys_of, given = _keys_by_type(path), _given(config, path)
    block = overrides.get(path, given)
    if isinstance(block, str) and block in keys_of:  # a bare name sweeps the type, and keeps the other keys
        block = given | {"type": block}
    if not isinstance(block, dict):
        return overrides, set()
    inner = block | {
        key.removeprefix(f"{path}."): overrides[key] for key in overrides if key.startswith(f"{path}.")
    }
    kind = inner.pop("type", None)
    if not isinstance(kind, str) or kind not in keys_of:
        return overrides | {path: block}, set()
    # Tried alone, a part of the config's hybrid is that same retriever, with its model or language.
    listed = [] if isinstance(overrides.get(path), dict) else given.get("retrievers", [])
    inner = next((part for part in listed if part["type"] == kind), {"type": kind}) | inner
    parts = _parts(inner.setdefault("retrievers", list(_DEFAULT_HYBRID))) if kind == "hybrid" else {}
    known = {key for each in _types_tried(config, path) for key in keys_of.get(each, ())}

    fitted = {key: value for key, value in overrides.items() if not _is_within(key, {path})}
    fitted[path] = {}
    dropped = set()
    for key, value in inner.items():
        name = key.partition(".")[0]
        places = [
            f"{path}.retrievers.{at}"
            for at, part in parts.items()
            # A part's own value gives way only to a swept one.
            if name in keys_of.get(str(part["type"]), ())
            and (name not in part or any(_is_within(each, {f"{path}.{name}"}) for each in overrides))
        ]
        if name in keys_of[kind] or not (places or name in known):  # validation refuses a key of no type
            places = [path]
        fitted |= {f"{place}.{key}": value for place in places}
        if not places:
            dropped.add(f"{path}.{key}")
    return fitted, dropped


def _parts(retrievers: Any) -> dict[int, Json]:
    """A hybrid's parts by their places. What is no part is left for validation to refuse."""
    written = _as_given(retrievers) if isinstance(retrievers, list) else []
    blocks = enumerate(with_type(part, "bm25") for part in written)
    return {at: block for at, block in blocks if isinstance(block, dict)}


def _types_tried(config: Config, path: str) -> set[str]:
    tried = [_given(config, path), *config.sweep.get(path, []), *config.sweep.get(f"{path}.type", [])]
    types = {str(each.get("type") if isinstance(each, dict) else each) for each in tried}
    return types.union(_DEFAULT_HYBRID) if "hybrid" in types else types


def _keys_by_type(path: str) -> dict[str, set[str]]:
    members = get_args(get_args(_TYPED_BLOCKS[path])[0])
    return {
        name: set(member.model_fields)
        for member in members
        for name in get_args(member.model_fields["type"].annotation)
    }


def _given(config: Config, path: str) -> Any:
    block: Any = config
    for key in path.split("."):
        holders = (block, *getattr(block, "retrievers", ()))  # a hybrid's index is that of its dense part
        block = next((getattr(each, key) for each in holders if hasattr(each, key)), None)
    return _as_given(block) or {}


def _as_given(value: Any) -> Any:
    """A block's type and the keys that the user set. Unlike `model_dump`, it keeps their functions."""
    if isinstance(value, Settings):
        return {key: _as_given(each) for key, each in value if key in {"type", *value.model_fields_set}}
    return [_as_given(each) for each in value] if isinstance(value, list) else value
