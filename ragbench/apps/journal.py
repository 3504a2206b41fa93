"""Keeping the replies of the user's code, which can change unseen and so is not simply cached."""

from collections.abc import Callable
from typing import Any

import orjson

from ragbench.apps.caller import attempt
from ragbench.cache import digest
from ragbench.files import to_json
from ragbench.model import Passage, Query, Reply
from ragbench.workspace import Workspace

_KIND = "replies of your code"


def journalled(
    call: Callable[..., Reply], app: Any, versioned: bool, workspace: Workspace
) -> Callable[..., Reply]:
    """Save each reply as it comes. `app` is all that is known to shape the replies.

    They are read back under an explicit version, or to resume a run that was interrupted.
    """
    prefix = f"{'versioned' if versioned else 'journal'}:{digest(app)}:"
    cache = workspace.cache
    # A dry run leaves an interrupted run's replies as they are.
    keeps = versioned or not workspace.dry_run
    if keeps and not versioned:
        workspace.once(prefix, lambda: _open_journal(prefix, workspace))

    def remembered(query: Query, *arguments: Any) -> Reply:
        key = prefix + digest(query, arguments)
        if (versioned or workspace.resume) and (saved := cache.get(key)):
            workspace.count(_KIND, reused=1)
            fields = orjson.loads(saved)
            contexts = fields.pop("contexts")
            return Reply(**fields, contexts=contexts and [Passage(**passage) for passage in contexts])
        reply = attempt(call, query, *arguments)
        workspace.count(_KIND, computed=1)
        if keeps and reply.error is None:
            cache.put(key, to_json(reply))
        return reply

    return remembered


def _open_journal(prefix: str, workspace: Workspace) -> None:
    if not workspace.resume:
        workspace.cache.delete_prefix(prefix)
    workspace.on_success.append(lambda: workspace.cache.delete_prefix(prefix))
