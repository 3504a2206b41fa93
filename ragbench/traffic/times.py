"""The times in a log, whatever their zones and forms, as seconds since 1970."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo

import numpy as np

from ragbench.errors import RagbenchError
from ragbench.stats.sample import Floats

HOUR, DAY = 3600, 86400

_DAY_AND_MONTH = re.compile(r"(\d\d?)([/.-])(\d\d?)\2\d\d(?:\d\d)?(?!\d)")
_EPOCH = re.compile(r"(\d{9,19})(\.\d+)?")
_SPAN = re.compile(r"(\d{1,6}) ?([hdw])")
_UNITS = {"h": HOUR, "d": DAY, "w": 7 * DAY}
# Only abbreviations with one meaning: CST and IST have three each.
_ZONE_HOURS = {
    **{"UTC": 0, "GMT": 0, "Z": 0, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9, "KST": 9},
    **{"EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "AEST": 10, "AEDT": 11},
}


class UnclearTime(RagbenchError):
    """A time has several readings. It ends a command only where the result depends on times."""


@dataclass(slots=True)
class Clock:
    """How to read what a time leaves out: its zone, and whether 03/04 is in March or in April."""

    timezone: str | None = None
    day_first: bool | None = None
    zone: tzinfo = field(init=False)

    def __post_init__(self) -> None:
        try:
            self.zone = ZoneInfo(self.timezone) if self.timezone else UTC
        except KeyError, ValueError, OSError:
            raise RagbenchError(
                f'--timezone: no zone is called "{self.timezone}". Use a name such as Europe/Paris.'
            ) from None

    def read(self, texts: Sequence[str | None], where: str) -> tuple[Floats, list[str]]:
        """The seconds of each text, NaN where there is none to read, and notes for the reader."""
        day_first = _date_order(texts, where) if self.day_first is None else self.day_first
        seconds, zoned = np.full(len(texts), math.nan), set()
        for index, text in enumerate(texts):
            try:
                moment = _parse(text.strip(), day_first) if text else None
            except UnclearTime as error:
                raise UnclearTime(f'{where}: the time "{text}" {error}') from None
            if moment and 1970 < moment.year < 9000:
                zoned.add(moment.tzinfo is not None)
                seconds[index] = (moment if moment.tzinfo else moment.replace(tzinfo=self.zone)).timestamp()
        note = f"{where}: some times have no zone, and were read as UTC. If they are local, pass --timezone."
        return seconds, [note] if len(zoned) == 2 and not self.timezone else []

    def moment(self, text: str, option: str, latest: float) -> float:
        """An option's date or time, or a span such as `14d` back from `latest`."""
        if span := _SPAN.fullmatch(text):
            return latest - int(span[1]) * _UNITS[span[2]]
        seconds = float(self.read([text], option)[0][0])
        if math.isnan(seconds):
            raise RagbenchError(f'{option} takes 2026-03-04, 2026-03-04T09:00Z or 14d, but found "{text}".')
        return seconds

    def text(self, seconds: float) -> str:
        return datetime.fromtimestamp(seconds, self.zone).isoformat(timespec="seconds")


def _date_order(texts: Sequence[str | None], where: str) -> bool:
    """Whether days come first. One date such as 25/03/2026 settles it for the whole log."""
    proofs: dict[bool, str] = {}
    unclear = None
    for text in texts:
        if text and (date := _DAY_AND_MONTH.match(text.lstrip())):
            first, second = int(date[1]), int(date[3])
            if (first > 12) != (second > 12):
                proofs.setdefault(first > 12, text)
            elif first != second and first <= 12:
                unclear = unclear or text
    fix = "Pass --day-first or --month-first, or write dates as 2026-03-04."
    if len(proofs) == 2 and unclear:
        raise UnclearTime(
            f'{where}: the dates are ambiguous: "{proofs[True]}" has the day first, "{proofs[False]}" the '
            f'month, and "{unclear}" could be either. {fix}'
        )
    if unclear and not proofs:
        raise UnclearTime(
            f'{where}: the date "{unclear}" is ambiguous: is the day first, or the month? {fix}'
        )
    return True in proofs


@lru_cache(maxsize=4096)
def _parse(text: str, day_first: bool) -> datetime | None:
    with suppress(ValueError, OverflowError):
        if (epoch := _EPOCH.fullmatch(text)) and len(epoch[1]) != 14:  # 14 digits are 20260304093000
            # Seconds, or their thousandths, millionths or billionths.
            return datetime.fromtimestamp(float(text) / 1000 ** ((len(epoch[1]) - 9) // 3), UTC)
        with suppress(ValueError):
            return datetime.fromisoformat(text)
        if len(text) <= 80:
            return _parse_freely(text, day_first)
    return None


def _parse_freely(text: str, day_first: bool) -> datetime:
    from dateutil.parser import parse

    # dateutil reads GMT+2 as two hours west, and knows neither JavaScript's "(zone name)" nor Apache's colon.
    text = re.sub(r"(?:GMT|UTC)(?=[+-])|\(.*\)$|(?<=/\d{4}):", " ", text)
    day_first = day_first and _DAY_AND_MONTH.match(text) is not None
    return parse(text, default=datetime(1, 1, 1), dayfirst=day_first, tzinfos=_offset)


def _offset(name: str | None, seconds: int | None) -> int | None:
    if seconds is not None or name is None:
        return seconds
    if name not in _ZONE_HOURS:
        raise UnclearTime(f"is ambiguous: {name} does not name one zone. Write an offset, such as +08:00.")
    return _ZONE_HOURS[name] * HOUR
