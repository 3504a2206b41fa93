"""What the traffic commands share in the terminal."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console


def one_line(text: object) -> str:
    return " ".join(str(text).split())


def print_table(console: Console, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """The first column, and one headed `example`, hold text. The others hold figures."""
    from rich.table import Table

    table = Table(box=None, header_style="dim", pad_edge=False)
    for index, heading in enumerate(header):
        text = index == 0 or heading == "example"
        width = (console.width - 32) // 2 if "example" in header else None
        table.add_column(heading, justify="left" if text else "right", no_wrap=True, max_width=width)
    for row in rows:
        table.add_row(*map(one_line, row))
    console.print()
    console.print(table)


def print_closing(console: Console, notes: Sequence[str], *lines: str) -> None:
    if notes or lines:
        console.print()
    for note in notes:
        console.print(f"Note: {one_line(note)}", style="yellow", soft_wrap=True)
    for line in lines:
        console.print(line, soft_wrap=True)
