"""Whether a judge can be trusted to be impartial, and to be the same judge next month."""

import re

from ragbench.errors import RagbenchError
from ragbench.grading.judges.settings import JudgeSettings
from ragbench.workspace import Workspace

_DATE = r"[-@_](?:20\d\d-?\d\d-?\d\d|[01]\d[0-3]\d|2\d[01]\d|00\d)(?![a-z\d])"
# How the names of one maker's models start.
_FAMILIES = {
    "gpt": r"(chat)?gpt|o\d\b",
    "claude": r"claude|sonnet|opus|haiku",
    "gemini": r"gemini|gemma",
    "llama": r"(meta-|code)?llama",
    "mistral": r"(mi[sx]|minis|codes|magis|devs)tral",
    "qwen": r"qwen|qwq",
    **{
        name: name
        for name in ("command", "deepseek", "glm", "granite", "grok", "kimi", "nova", "phi", "smollm")
    },
}


def check_independence(settings: JudgeSettings, models_under_test: set[str], workspace: Workspace) -> None:
    judge = settings.model
    for model in sorted(models_under_test):
        if _same_model(judge, model):
            if not settings.allow_self:
                raise RagbenchError(
                    f'judge.model: "{judge}" is the model under test ("{model}"), and models favour their '
                    "own answers. Choose another judge, or set judge.allow_self to true."
                )
            workspace.note(f'The judge "{judge}" grades its own answers, so its scores may be too high.')
        elif (family := _family(judge)) and family == _family(model):
            workspace.note(f'The judge "{judge}" is of the same family as "{model}", and may favour it.')
    undated_at_maker = settings.at_maker and not re.search(_DATE, judge)
    if undated_at_maker or "latest" in judge.lower():
        workspace.note(
            f'The judge "{judge}" looks like a floating alias, whose model can change between runs. '
            "Name a dated snapshot, if there is one."
        )


def _bare(model: str) -> str:
    """Without the router's or the cloud's prefix: `openai/gpt-4o`, `us.anthropic.claude-...-v1:0`."""
    name = model.lower().rpartition("/")[2]
    return re.sub(r"^(?:[a-z]+\.)+(?=[a-z])|[-:@](?:latest|main)$|-v\d:\d$", "", name)


def _same_model(first: str, second: str) -> bool:
    """An alias is taken for any of its snapshots; two snapshots are two models."""
    first, second = _bare(first), _bare(second)
    forms = [(first, second), (re.sub(_DATE, "", first), second), (first, re.sub(_DATE, "", second))]
    return any(re.sub(r"[\W_]", "", one) == re.sub(r"[\W_]", "", other) for one, other in forms)


def _family(model: str) -> str | None:
    return next((family for family, start in _FAMILIES.items() if re.match(start, _bare(model))), None)
