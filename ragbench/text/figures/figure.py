"""What is known of one figure."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

# `code` is a version or telephone number; `name` is a number inside a name, as in GPT-4.
Kind = Literal["number", "date", "time", "code", "name"]


@dataclass(slots=True)
class Figure:
    start: int
    end: int
    # With its sign and scale. A time is minutes since midnight; a date is YYYYMMDD, 0 where unsaid.
    value: float
    # What one in the last place written is worth: 100,000 for "4.3 million".
    step: float = 1.0
    scale: float = 1.0
    # For a name, the letters before the number.
    unit: str | None = None
    per: str | None = None
    kind: Kind = "number"
    # The number alone, as it is written.
    digits: str = ""
    spelled: bool = False
    # The day of a date, say: it can stand for a bare number, but not for an amount of something.
    fragment: bool = False
    # Other ways to read all of it: "5m" is five million or five metres.
    others: tuple[Figure, ...] = ()
    # A way to read it as several figures: "100 200" is one number or two.
    parts: tuple[Figure, ...] = ()
    text: str = ""
    # The text around it, in lower case.
    before: str = ""
    after: str = ""

    @property
    def readings(self) -> tuple[Figure, ...]:
        return (self, *self.others)

    @property
    def meanings(self) -> list[Figure]:
        """What it may claim. "3 am" lends its 3 to another text, but claims more than a 3."""
        return [self, *(other for other in self.others if not other.fragment)]

    def offers(self) -> Iterator[Figure]:
        """All that another text could take from it."""
        yield from self.readings
        for part in self.parts:
            yield from part.offers()

    @property
    def is_bare(self) -> bool:
        return self.kind == "number" and self.unit is None and self.scale == 1

    @property
    def is_year(self) -> bool:
        return (
            len(self.digits) == 4
            and 1000 <= self.value <= 2100
            and self.scale == 1
            and self.unit in (None, "year")
        )

    @property
    def date(self) -> tuple[int, int, int]:
        packed = int(self.value)
        return packed // 10_000, packed // 100 % 100, packed % 100
