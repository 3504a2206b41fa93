"""What every verb returns."""

from collections.abc import Iterable
from enum import IntEnum
from html import escape
from io import StringIO
from typing import TYPE_CHECKING, Any

from ragbench.model import Json

if TYPE_CHECKING:
    import polars
    from rich.console import Console


class Exit(IntEnum):
    FINE = 0
    FAILED = 1
    BAD_INPUT = 2
    INCONCLUSIVE = 3


_CONTROL_CODES = {code: "\ufffd" for code in (*range(32), *range(127, 160)) if chr(code) not in "\n\t"}


def printable(text: str) -> str:
    return text.translate(_CONTROL_CODES)


def plain_console(**options: Any) -> Console:
    """A console on which users' text stays text: `[bold]` or an escape code in an answer is not obeyed."""
    from rich.console import Console
    from rich.segment import Segment

    class PlainConsole(Console):
        def render(self, renderable: Any, options: Any = None) -> Iterable[Segment]:
            for text, style, control in super().render(renderable, options):
                yield Segment(text if control else printable(text), style, control)

    return PlainConsole(markup=False, emoji=False, highlight=False, **options)


class Result(dict[str, Any]):
    """The JSON that `--json` prints, as a dict whose keys are also attributes."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None

    @property
    def exit_code(self) -> Exit:
        return Exit.FINE

    def show(self, console: Console) -> None:
        """Print the summary that the command line gives."""
        console.print_json(data=self, default=str)

    def records(self) -> Iterable[Json]:
        """The result's main table, row by row."""
        return [self]

    def to_frame(self) -> polars.DataFrame:
        import polars

        return polars.DataFrame(list(self.records()), infer_schema_length=None, strict=False)

    def __str__(self) -> str:
        text = StringIO()
        self.show(plain_console(file=text, width=100, force_jupyter=False, color_system=None))
        return text.getvalue().rstrip()

    def _repr_html_(self) -> str:
        return f"<pre>{escape(str(self))}</pre>"
