"""Pairwise preferences in the terminal."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ragbench.errors import counted
from ragbench.model import Estimate, Json
from ragbench.render.numbers import percent, percent_interval
from ragbench.render.traffic_terminal import print_table
from ragbench.render.usage import usage_sentence
from ragbench.stats.significance import ALPHA

if TYPE_CHECKING:
    from rich.console import Console

_MOST_SYSTEMS = 12


def show_preferences(result: Json, console: Console) -> None:
    if "pairs" in result:
        console.print(_opening(result), style="bold", soft_wrap=True)
        _show_systems(result["systems"], console)
        for line in (*_on_the_judge(result), *_on_the_anchor(result["anchor"])):
            console.print(line, soft_wrap=True)
    if result["usage"] or "pairs" not in result:
        console.print(usage_sentence(result["usage"]), style="dim", soft_wrap=True)
    for note in result["notes"]:
        console.print(f"Note: {note}", soft_wrap=True)


def _share(estimate: Estimate) -> str:
    bounds = percent_interval(estimate)
    return percent(estimate["value"]) + (f" ({bounds})" if bounds else "")


def _opening(result: Json) -> str:
    systems, pairs = result["systems"], counted(result["pairs"], "pair")
    if len(systems) != 2:
        return f"{pairs} of answers from {counted(len(systems), 'system')}."
    best, other = systems
    rate = f"win rate of {_share(best['win_rate'])} over {pairs}, a tie counting half"
    if result["comparisons"][0]["p"] < ALPHA:
        return f"{best['name']} is preferred to {other['name']}, with a {rate}."
    return f"No clear preference between {best['name']} and {other['name']}: the first has a {rate}."


def _show_systems(systems: list[Json], console: Console) -> None:
    shown = systems[:_MOST_SYSTEMS]
    columns = {
        "system": [system["name"] for system in shown],
        **{key: [f"{system[key]:,}" for system in shown] for key in ("wins", "ties", "losses")},
        "win rate": [_share(system["win_rate"]) for system in shown],
    }
    if all(system["strength"] for system in shown):
        wording = "{value:+.2f} ({low:+.2f} to {high:+.2f})"
        columns["Bradley-Terry"] = [wording.format(**system["strength"]) for system in shown]
    if any(system["league"] > 1 for system in systems):
        columns["league"] = [system["league"] for system in shown]
    if shown:
        print_table(console, list(columns), zip(*columns.values(), strict=True))
    if len(systems) > _MOST_SYSTEMS:
        console.print(f"and {len(systems) - _MOST_SYSTEMS:,} more under --json", style="dim")
    console.print()


def _on_the_judge(result: Json) -> Iterator[str]:
    position, length = result["position_bias"], result["length_bias"]
    if result["both_orders"]:
        yield (
            f"Consistent across orders: {result['consistent']:,} of {result['both_orders']:,} pairs, "
            f"{_share(result['consistency'])}."
        )
    if result["tie_rate"]["n"]:
        yield f"Ties, with flips: {_share(result['tie_rate'])}."
    if position["p"] is not None:
        yield (
            f"Position: the first won in both orders in {counted(position['first'], 'pair')}, "
            f"the second in {position['second']:,} (p = {position['p']:.2g})."
        )
    if length["p"] is not None:
        yield (
            f"Length: the longer answer won {counted(length['longer'], 'pair')}, "
            f"the shorter {length['shorter']:,} (p = {length['p']:.2g})."
        )


def _on_the_anchor(anchor: Json | None) -> Iterator[str]:
    if anchor is None:
        return
    if anchor["frozen_at"] is None:
        yield f"Anchor: not checked, since the judge failed on {counted(anchor['grader_errors'], 'pair')}."
    elif anchor["drifted"] is None:
        yield f"Anchor: verdicts frozen in {anchor['file']}, to hold later ones against."
    else:
        wins, ties = anchor["win_rate"], anchor["tie_rate"]
        yield (
            f"Anchor: {'the judge has DRIFTED' if anchor['drifted'] else 'no drift shown'} since "
            f"{anchor['frozen_at'][:10]}. {anchor['changed']:,} of {counted(wins['n'], 'verdict')} changed; "
            f"win rate {percent(wins['base'])} to {percent(wins['candidate'])}, "
            f"ties {percent(ties['base'])} to {percent(ties['candidate'])}."
            + ("" if anchor["same_judge_settings"] else " Its model, prompt or settings are not the same.")
        )
