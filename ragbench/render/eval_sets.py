"""`draft`, `sample` and `label` in the terminal."""

from pathlib import Path
from typing import TYPE_CHECKING

from ragbench.errors import counted, some_of
from ragbench.model import Json
from ragbench.render.numbers import percent
from ragbench.render.traffic_terminal import one_line, print_closing, print_table
from ragbench.render.usage import usage_sentence
from ragbench.traffic.lock import DEV, HOLDOUT

if TYPE_CHECKING:
    from rich.console import Console


def show_draft(result: Json, console: Console) -> None:
    if result["dry_run"]:
        console.print(
            "Nothing was sent. Rejected drafts, and a check of each unanswerable one, add calls to this."
        )
    else:
        console.print(
            f"Wrote {counted(len(result['cases']), 'model-labelled case')} to {result['out']}: "
            f"{result['unanswerable']:,} unanswerable, from {result['documents_used']:,} of "
            f"{counted(result['documents'], 'document')}.",
            style="bold",
            soft_wrap=True,
        )
    if result["rejected"]:
        print_table(console, ("Rejected because", "drafts"), result["rejected"].items())
    usage = [f"Usage: {usage_sentence(result['usage'])}"] if result["usage"] else []
    print_closing(console, result["notes"], *usage)


def show_sample(result: Json, console: Console) -> None:
    folder = Path(result["out"])
    finding = (
        f"Drew {counted(result['added'], 'case')} from {counted(result['log']['rows'], 'logged request')}."
    )
    if result["kept"] or result["retired"]:
        finding += f" Kept {result['kept']:,}, and retired {len(result['retired']):,}."
    console.print(finding, style="bold")
    if result["clusters"]:
        rows = (
            (
                topic["name"],
                percent(topic["share"]),
                percent(topic["bad_share"]),
                topic["sampled"],
                topic["examples"][0],
            )
            for topic in result["clusters"]
        )
        print_table(console, ("Topic", "traffic", "bad signal", "drawn", "example"), rows)
    if bad := [signal["signal"] for signal in result["signals"] if signal["bad"]]:
        console.print(f"\nOversampled as bad signals: {one_line(some_of(bad, 10))}.")
    print_closing(
        console,
        result["notes"],
        f"Dev set: {folder / DEV} ({counted(result['dev'], 'case')})",
        f"Holdout: {folder / HOLDOUT} ({counted(result['holdout'], 'case')}, locked: a run needs --release)",
        f"Next: ragbench label {folder / DEV}",
    )


def show_label(result: Json, console: Console) -> None:
    if result["status"] == "locked":
        edits = "; ".join(f"{kind}: {some_of(ids)}" for kind, ids in result["edits"].items())
        console.print(
            f"Locked again, with the edits on record ({one_line(edits)})." if edits else "No edits found."
        )
    elif result["status"] == "sent":
        _show_sent(result, console)
    else:
        _show_progress(result, console)


def _show_sent(result: Json, console: Console) -> None:
    gaps = f", starting with {counted(result['label_gaps'], 'label gap')}" if result["label_gaps"] else ""
    asked = f"{counted(result['items'], 'verdict')} on {counted(result['cases'], 'case')}{gaps}"
    console.print(f"Wrote two sheets that ask for {asked}.", style="bold")
    into = f" into {result['merges_into']}" if result["merges_into"] else ""
    print_closing(
        console,
        result["notes"],
        *result["sheets"],
        "Give one to each labeller, to fill the column `verdict` without conferring.",
        f"Put them back under the same names, and run this command again to merge them{into}.",
    )


def _show_progress(result: Json, console: Console) -> None:
    progress = result["progress"]
    totals = {
        state: sum(counts[state] for counts in progress.values()) for state in next(iter(progress.values()))
    }
    decided = (
        f"{totals['agreed'] + totals['settled']:,} of {counted(sum(totals.values()), 'item')} are decided."
    )
    into = (
        f" Updated {counted(result['merged'], 'case')} in {result['merges_into']}."
        if result["merges_into"]
        else ""
    )
    console.print(decided + into, style="bold", soft_wrap=True)
    print_table(console, ("Asked", *totals), ((name, *counts.values()) for name, counts in progress.items()))
    steps = []
    if totals["waiting"]:
        steps.append(f"Waiting for {counted(totals['waiting'], 'item')} in {' or '.join(result['sheets'])}.")
    if totals["disputed"]:
        steps.append(f"Have a third labeller fill {', '.join(result['third_sheets'])}, then run this again.")
    if result["status"] == "done":
        steps.append("This round is finished. For another, choose another --out.")
    if result["labelled"]:
        steps.append(
            f"Agreement of people, and of graders with them: ragbench calibrate {result['labelled']}"
        )
    print_closing(console, result["notes"], *steps)
