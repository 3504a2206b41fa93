"""The base of every block of the config, and the one way to word what is wrong with one."""

from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from ragbench.errors import RagbenchError, nearest


class Settings(BaseModel):
    """A block of the config. Each field's `description` is its help in the JSON Schema."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        defer_build=True,
        allow_inf_nan=False,
        validate_by_name=True,
        serialize_by_alias=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        if isinstance(data, dict):
            keys = [info.alias or name for name, info in cls.model_fields.items()]
            for key in data:
                if key not in keys and key not in cls.model_fields:
                    hint = nearest(str(key), keys) or f" (the keys here: {', '.join(keys)})"
                    raise ValueError(f'unknown key "{key}"{hint}')
        return data


def as_block(value: Any) -> Any:
    """Allow `retriever: bm25`, `system: "app:ask"`, and from Python a bare function."""
    if isinstance(value, dict | Settings | list | int | float | None):
        return value
    return {"type": value} if isinstance(value, str) and ":" not in value else {"call": value}


def with_type(value: Any, default: str) -> Any:
    """A part of the system written out as a block, with the type that its keys imply."""
    block = as_block(value)
    if not isinstance(block, dict):
        return block
    return {"type": "python" if "call" in block else "http" if "url" in block else default, **block}


def parse_settings[S: BaseModel](model: type[S], data: Any, where: str) -> S:
    """Validate `data`, or raise one error that names `where` and the key."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(_written_keys(data, problem["loc"], problem["type"] == "missing"))
        raise RagbenchError(f"{where}: {key + ': ' if key else ''}{_wording(problem)}") from None


def _written_keys(data: Any, location: tuple[Any, ...], missing: bool) -> Iterator[str]:
    """The path as the user wrote it: pydantic's also holds the names of union members."""
    for step in location:
        is_key = (
            isinstance(data, dict) and step in data and (data.get("type") != step or step == location[-1])
        )
        if is_key or (isinstance(data, list) and isinstance(step, int)):
            data = data[step]
            yield str(step)
    if missing:
        yield str(location[-1])


def _wording(problem: Any) -> str:
    context = problem.get("ctx", {})
    match problem["type"]:
        case "value_error":
            return str(context["error"])
        case "missing":
            return "this key is required"
        case "union_tag_not_found":
            return 'the key "type" is required'
        case "union_tag_invalid":
            types = [tag.strip("' ") for tag in context["expected_tags"].split(",")]
            hint = nearest(str(context["tag"]), types)
            return f'unknown type "{context["tag"]}"{hint}; use one of {", ".join(types)}'
        case "model_type" | "model_attributes_type" | "dict_type":
            # What stands in the place of these may be a key.
            may_be_secret = not {"params", "headers", "headers_env"}.isdisjoint(problem["loc"][-1:])
            found = "" if may_be_secret else f", but found {problem['input']!r:.60}"
            return "expected keys and values, such as {key: value}" + found
    return f"{problem['msg'][0].lower()}{problem['msg'][1:]}, but found {problem['input']!r:.60}"
