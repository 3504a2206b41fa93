"""YAML, within limits."""

from collections.abc import Hashable
from typing import Any

import yaml

from ragbench.errors import RagbenchError

MAX_CHARACTERS = 2_000_000
MAX_VALUES = 200_000
MAX_DEPTH = 64


class _Loader(yaml.SafeLoader):
    """Refuses a key given twice, where PyYAML would silently keep the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value != "<<":
                if key.value in seen:
                    problem = f'the key "{key.value}" is given twice; keep one'
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def parse_yaml(text: str, where: str) -> Any:
    if len(text) > MAX_CHARACTERS:
        raise RagbenchError(f"{where}: longer than the limit of {MAX_CHARACTERS:,} characters for YAML.")
    try:
        _check_size(text, where)
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f" line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise RagbenchError(f"{where}{line}: not valid YAML: {error.problem}.") from None
    except UnicodeEncodeError:
        raise RagbenchError(
            f"{where}: a \\u escape gives half of a character. Write the character itself."
        ) from None
    # PyYAML raises the built-in errors for a value that does not fit its tag, such as `!!bool maybe`.
    except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:
        raise RagbenchError(f"{where}: not valid YAML: {error}.") from None


def _check_size(text: str, where: str) -> None:
    """Count values as they would be with every alias written out, before any is."""
    total, sizes = 0, dict[str | None, int]()
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.AliasEvent):
            if any(anchor == event.anchor for anchor, _ in opened):
                raise RagbenchError(f"{where}: the alias *{event.anchor} refers to itself.")
            total += sizes.get(event.anchor, 1)
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = 1 + len(event.value.encode()) // 100
            total += sizes[event.anchor]
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, total))
            total += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = total - before
        if total > MAX_VALUES:
            raise RagbenchError(
                f"{where}: with aliases written out, past the limit of {MAX_VALUES:,} values."
            )
        if len(opened) > MAX_DEPTH:
            raise RagbenchError(f"{where}: nested deeper than the limit of {MAX_DEPTH} levels.")
