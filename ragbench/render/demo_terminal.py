"""The demo's three steps, each in a few lines."""

from collections.abc import Iterator
from textwrap import fill, indent
from typing import TYPE_CHECKING

from ragbench.errors import counted, some_of
from ragbench.model import Json
from ragbench.render import compare_view, run_view
from ragbench.render.numbers import percent

if TYPE_CHECKING:
    from rich.console import Console


def show_demo(demo: Json, console: Console) -> None:
    console.print("The help pages of an invented ferry company, with model-labelled questions.", style="dim")
    steps = [
        ("1. Score retrieval and generation apart (ragbench run)", _run(demo["run"]), "run"),
        ("2. Check a chatbot's recorded answers (ragbench score, check)", _answers(demo), "answers"),
        ("3. Break something, and find the stage (ragbench compare)", _regression(demo), "comparison"),
    ]
    for title, lines, page in steps:
        console.print(f"\n{title}", style="bold cyan")
        for line in lines:
            console.print(
                indent(fill(line, max(console.width - 3, 20), break_on_hyphens=False), "   "), soft_wrap=True
            )
        console.print(f"   Open {demo['pages'][page]}", style="bold", soft_wrap=True)
    console.print("\nNext: `ragbench init my-eval` copies this example for you to edit.")


def _run(run: Json) -> Iterator[str]:
    yield run["finding"]
    for label, name, meaning in (
        ("Retrieval: ", "gold_present", "had their evidence (the gold) retrieved"),
        ("Generation:", "correctness", "with that evidence were answered right"),
    ):
        estimate = run["metrics"][name]
        yield f"{label} {percent(estimate['value'])} of {counted(estimate['n'], 'question')} {meaning}"
    yield f"Pass rate:  {run_view.rate_text(run['pass_rate'])}"


def _answers(demo: Json) -> Iterator[str]:
    answers = demo["answers"]
    yield answers["finding"]
    yield f"Right with no evidence: {some_of(answers['ceiling']['from_memory'], 3)}"
    for check in ("citations_resolve", "figures_in_context"):
        faults = [fault for fault in demo["faults"] if fault["check"] == check]
        yield f"{check}: {counted(len(faults), 'fault')}. In {faults[0]['id']}: {faults[0]['message']}"


def _regression(demo: Json) -> Iterator[str]:
    yield f"Planted: {demo['planted']}."
    yield compare_view.opening(demo["comparison"])
    first = demo["comparison"]["regressions"][0]
    yield f"In {first['id']} ({first['question']}): {first['reason']}"
