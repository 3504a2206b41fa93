"""Importing and calling the user's Python code."""

import hashlib
import importlib
import inspect
import sys
import threading
import traceback
from annotationlib import Format
from collections.abc import Callable
from functools import cache, reduce
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from ragbench.errors import RagbenchError, describe, nearest
from ragbench.workspace import Workspace

if TYPE_CHECKING:
    import asyncio

# The user's modules that were imported here: name -> (config folder, file, hash of the file).
_imported: dict[str, tuple[Path, Path, str]] = {}


def load_object(call: Any, workspace: Workspace) -> Any:
    """The object that `module:name` or `folder/file.py:name` means, as its code is on disk now."""
    if not isinstance(call, str):
        return call
    source, _, name = call.rpartition(":")
    if not source or not name:
        raise RagbenchError(f'call: "{call}" must be "module:name", such as "app:ask" for ask in app.py.')
    folder = workspace.base
    if source.endswith(".py"):
        folder, source = workspace.path(source).parent, Path(source).stem
    module = _import(source, folder.resolve(), workspace.base.resolve(), call)
    try:
        return reduce(getattr, name.split("."), module)
    except AttributeError:
        raise RagbenchError(
            f'call: "{call}": {source} has no "{name}"{nearest(name, dir(module))}.'
        ) from None


def _import(name: str, folder: Path, base: Path, call: str) -> ModuleType:
    _forget_stale(name.partition(".")[0], folder, base)
    if str(folder) in sys.path:
        sys.path.remove(str(folder))
    sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
    # Byte code is matched to its source by size and whole seconds, which can hide a quick edit.
    known, writes_none, sys.dont_write_bytecode = set(sys.modules), sys.dont_write_bytecode, True
    try:
        return importlib.import_module(name)
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and f"{name}.".startswith(f"{error.name}."):
            raise RagbenchError(f'call: "{call}": there is no module "{name}" in {folder}.') from None
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = "" if frame.filename.startswith("<") else f" ({frame.filename} line {frame.lineno})"
        raise RagbenchError(f'call: "{call}": importing {name} failed{place}: {describe(error)}') from None
    finally:
        sys.dont_write_bytecode = writes_none
        for new in set(sys.modules) - known:
            file = _file_of(sys.modules[new])
            if file and _is_users(new, file, folder):
                _imported[new] = (base, file, _hash(file))


def _is_users(name: str, file: Path, folder: Path) -> bool:
    top = name.partition(".")[0]
    return top != "ragbench" and (file == folder / f"{top}.py" or file.is_relative_to(folder / top))


def _forget_stale(top: str, folder: Path, base: Path) -> None:
    """Two checkouts may both have an `app`, and a notebook's user edits it between runs."""
    stale = any(origin != base or _hash(file) != hashed for origin, file, hashed in _imported.values())
    loaded = _file_of(sys.modules.get(top))
    shadowed = loaded and (folder / f"{top}.py").is_file() and loaded != folder / f"{top}.py"
    if stale or shadowed:
        for name in _imported:
            sys.modules.pop(name, None)
        _imported.clear()
    if shadowed and top not in sys.stdlib_module_names:
        sys.modules.pop(top, None)


def _file_of(module: ModuleType | None) -> Path | None:
    file = getattr(module, "__dict__", {}).get("__file__")
    return Path(file) if isinstance(file, str) else None


def _hash(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()[:16] if file.is_file() else ""


def source_hash(call: Any) -> str | None:
    """Of the file that a loaded `call` comes from."""
    if isinstance(call, str):
        source = call.rpartition(":")[0]
        module = sys.modules.get(Path(source).stem if source.endswith(".py") else source)
    else:
        module = inspect.getmodule(call)
    file = _file_of(module)
    return _hash(file) if file else None


def imported_hashes() -> list[str]:
    """Of all the user's files that were imported beside the config."""
    return sorted(hashed for _, _, hashed in _imported.values())


def call_name(call: Any) -> str:
    """How the manifest records a `call` that was given as an object."""
    if isinstance(call, str):
        return call
    named = call if hasattr(call, "__qualname__") else type(call)
    return f"<{getattr(named, '__module__', 'builtins')}.{named.__qualname__}>"


_loop_lock = threading.Lock()


@cache
def _background_loop() -> asyncio.AbstractEventLoop:
    """One loop for the whole process, since async clients stay bound to the loop that first used them."""
    import asyncio

    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="ragbench-async", daemon=True).start()
    return loop


def signature_of(function: Callable[..., Any]) -> inspect.Signature:
    """Its annotations may name types that are imported for type checkers alone."""
    return inspect.signature(function, annotation_format=Format.FORWARDREF)


def call_sync(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    """Call a sync or async function and wait for it, also from inside a running event loop."""
    result = function(*arguments, **keywords)
    if not (inspect.isawaitable(result) or inspect.isasyncgen(result)):
        return result
    import asyncio

    with _loop_lock:
        loop = _background_loop()
    result = asyncio.run_coroutine_threadsafe(_finished(result), loop).result()
    if isinstance(result, SystemExit | KeyboardInterrupt):
        raise result
    return result


async def _finished(pending: Any) -> Any:
    """An exit is returned, since raised here it would stop the loop and leave its caller waiting."""
    try:
        result = await pending if inspect.isawaitable(pending) else pending
        return iter([part async for part in result]) if inspect.isasyncgen(result) else result
    except (SystemExit, KeyboardInterrupt) as stop:
        return stop
