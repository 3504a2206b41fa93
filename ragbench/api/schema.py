"""`ragbench schema`."""

from typing import TYPE_CHECKING, Any

from ragbench.api.result import Result
from ragbench.config import DEFAULT_TYPES, Config
from ragbench.files import PathLike, to_json, write_file
from ragbench.model import Json

if TYPE_CHECKING:
    from rich.console import Console


class Schema(Result):
    def show(self, console: Console) -> None:
        console.file.write(to_json(self, indent=True).decode())


def schema(*, out: PathLike | None = None) -> Schema:
    """The JSON Schema of the config, for an editor's completion. `out` also writes it to a file."""
    document = Config.model_json_schema()
    blocks = document["$defs"]
    for block in (document, *blocks.values()):
        for key, field in block.get("properties", {}).items():
            if key in DEFAULT_TYPES:
                _allow_short_forms(field, blocks, DEFAULT_TYPES[key])
    _allow_short_forms(
        blocks["Hybrid"]["properties"]["retrievers"]["items"], blocks, DEFAULT_TYPES["retriever"]
    )
    _allow_short_forms(blocks["Dense"]["properties"]["index"], blocks, None)
    blocks["RerankerSettings"] = {"anyOf": [blocks["RerankerSettings"], {"type": "string", "minLength": 1}]}
    result = Schema(
        {"$schema": "https://json-schema.org/draft/2020-12/schema", **document, "title": "ragbench config"}
    )
    if out is not None:
        write_file(out, to_json(result, indent=True))
    return result


def _allow_short_forms(field: Json, blocks: Json, default: str | None) -> None:
    """A config may give a type's name alone, or leave out the default type."""
    union: Any = next(
        (choice for choice in (field, *field.get("anyOf", [])) if "discriminator" in choice), None
    )
    if union is None:
        return
    types = union.pop("discriminator")["mapping"]
    union["anyOf"] = [*union.pop("oneOf"), {"enum": list(types)}]
    for name, reference in types.items():
        block = blocks[reference.rpartition("/")[2]]
        required = [key for key in block.get("required", []) if key != "type"]
        block["required"] = required if name in (default, "python") else ["type", *required]
