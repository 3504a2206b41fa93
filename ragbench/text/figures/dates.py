"""Dates and clock times."""

import re

from ragbench.text.figures.figure import Figure
from ragbench.text.figures.lexicon import Lexicon

MONTHS = Lexicon(
    {
        1: "january jan januar jänner janvier janv enero gennaio janeiro januari января",
        2: "february feb februar février fevrier févr febrero febbraio fevereiro februari февраля",
        3: "march mar märz mars marzo março maart марта",
        4: "april apr avril abril aprile апреля",
        5: "may mai mayo maggio maio mei мая",
        6: "june jun juni juin junio giugno junho июня",
        7: "july jul juli juillet julio luglio julho июля",
        8: "august aug août aout agosto augustus августа",
        9: "september sep sept septembre septiembre settembre setembro сентября",
        10: "october oct oktober okt octobre octubre ottobre outubro октября",
        11: "november nov novembre noviembre novembro ноября",
        12: "december dec dezember dez décembre decembre déc diciembre dicembre dezembro декабря",
    }
)
_YEAR = r"([12]\d{3})(?![.,]?\d|%)"
_DAY = r"(3[01]|[12]\d|0?[1-9])"
_ISO = re.compile(rf"([12]\d{{3}})([-/.]) ?(1[0-2]|0?[1-9])\2 ?{_DAY}(?!\d)")
_NUMERIC = re.compile(rf"{_DAY}([-/.]){_DAY}\2([12]\d{{3}}|(?<=/)\d\d|(?<=\d\d\.\d\d\.)\d\d)(?![.,/]?\d)")
_EAST_ASIAN = re.compile(rf"(?:(\d{{4}}) ?[年년] ?)?(1[0-2]|0?[1-9]) ?[月월](?: ?{_DAY} ?[日号號일])?")
_DAY_FIRST = re.compile(rf"{_DAY}(?:st|nd|rd|th|er|\.|°)?(?: day of | of | de |[ -])?(?=[^\W\d])")
_YEAR_AFTER = re.compile(rf"\.?(?: ?, ?| del? | of |[ -]){_YEAR}")
_MONTH_BEFORE = re.compile(r"\b([^\W\d]{3,10})(\.? {1,2}| del? | of |, |-| the )$")
_AFTER_MONTH = re.compile(rf"{_YEAR}|{_DAY}(?:st|nd|rd|th)?(?![.,:]?\d|\w| ?%)")

_CLOCK = re.compile(
    r"(2[0-4]|[01]?\d)(?::([0-5]?\d)(?::[0-5]\d(?:\.\d+)?)?|(?:\.|h| h )([0-5]\d))?(?![.,:]?\d)"
    r"(?: ?([ap])(?:\. ?m\b\.?|m\b)| ?(uhr|o'clock)\b(?: ([0-5]\d)\b)?"
    r"| (in the morning|in the afternoon|in the evening|at night|de la mañana|de la tarde|de la noche))?"
)
_EAST_ASIAN_CLOCK = re.compile(
    r"(2[0-4]|[01]?\d) ?[点點時时시](?![间間간\d]\D?(?<![分분\d]))(?: ?([0-5]?\d) ?[分분]| ?([半반]))?"
)
_HALF_OF_DAY = re.compile(r"(?:(上午|早上|凌晨|午前|오전|아침|새벽)|下午|晚上|傍晚|午後|오후|저녁|밤) ?$")
_HOUR_WORD = re.compile(r" ?(?:h|heures?|horas)\b|(?=[.,;](?!\d)|$| (?:and|on|every|each|daily|sharp)\b)")
_HOUR_CUE = re.compile(r"\b(?:at|until|till|à|dès|las|às) $")
_NOON = 12 * 60


def read_moment(lower: str, text: str, start: int) -> Figure | None:
    """The date or the time whose first digit is here. `text` has the capitals that tell May from may."""
    return _numeric_date(lower, start) or _worded_date(lower, text, start) or _time(lower, start)


def date_figure(start: int, end: int, year: int, month: int, day: int) -> Figure:
    figure = Figure(start, end, year * 10_000 + month * 100 + day, kind="date")
    if year:
        figure.parts = (date_figure(start, end, 0, month, day), Figure(start, end, year, digits=str(year)))
        for part in figure.parts:
            part.fragment = True
    elif day:
        figure.others = (Figure(start, end, day, fragment=True),)
    return figure


def time_figure(start: int, end: int, hour: int, minute: int, *, certain: bool) -> Figure:
    """Unless `certain`, the hour may be of either half of the day."""
    figure = Figure(start, end, hour % 24 * 60 + minute, kind="time")
    if not certain:
        figure.others = (Figure(start, end, (figure.value + _NOON) % (2 * _NOON), kind="time"),)
    if not minute:
        figure.others += tuple(Figure(start, end, said, fragment=True) for said in {hour, hour % 12 or 12})
    return figure


def _numeric_date(lower: str, start: int) -> Figure | None:
    if match := _ISO.match(lower, start):
        return date_figure(start, match.end(), int(match[1]), int(match[3]), int(match[4]))
    if match := _EAST_ASIAN.match(lower, start):
        return date_figure(start, match.end(), int(match[1] or 0), int(match[2]), int(match[3] or 0))
    if not (match := _NUMERIC.match(lower, start)):
        return None
    first, second, year = int(match[1]), int(match[3]), int(match[4])
    year += 0 if year > 99 else 2000 if year < 50 else 1900
    orders = [(second, first)] if match[2] == "." and second <= 12 else [(first, second), (second, first)]
    dates = [date_figure(start, match.end(), year, month, day) for month, day in orders if month <= 12]
    if not dates:
        return None
    dates[0].others = tuple(dates[1:])
    return dates[0]


def _worded_date(lower: str, text: str, start: int) -> Figure | None:
    day = _DAY_FIRST.match(lower, start)
    if day and (month := MONTHS.at(lower, day.end())) and not text.startswith(("may ", "march "), day.end()):
        return _with_year(lower, start, month[1], month[0], int(day[1]))
    number = _AFTER_MONTH.match(lower, start)
    word = number and _MONTH_BEFORE.search(lower, max(0, start - 16), start)
    if not number or not word or word[1] not in MONTHS.meanings:
        return None
    if number[1]:
        return date_figure(word.start(), number.end(), int(number[1]), MONTHS.meanings[word[1]], 0)
    # "In March, 20 people left" and "they march 20 miles" hold no day.
    ends_sentence = word[2].startswith(".") and len(word[1]) > 4
    if word[2] in (", ", " of ", " de ") or ends_sentence or text.startswith(("may", "mar"), word.start()):
        return None
    return _with_year(lower, word.start(), number.end(), MONTHS.meanings[word[1]], int(number[2]))


def _with_year(lower: str, start: int, end: int, month: int, day: int) -> Figure:
    year = _YEAR_AFTER.match(lower, end)
    return date_figure(start, year.end() if year else end, int(year[1]) if year else 0, month, day)


def _time(lower: str, start: int) -> Figure | None:
    match = _CLOCK.match(lower, start)
    if not match:
        return None
    hour, minutes, end = int(match[1]), match[2] or match[3] or match[6] or "", match.end()
    half = match[4] or (match[7] and ("a" if match[7].endswith(("morning", "mañana")) else "p"))
    if east_asian := _EAST_ASIAN_CLOCK.match(lower, start):
        minutes, end = "30" if east_asian[3] else (east_asian[2] or "0").zfill(2), east_asian.end()
    elif not (half or match[5] or match[2] or "h" in match[0]):
        return _hour_or_duration(lower, match)
    if not half and (word := _HALF_OF_DAY.search(lower, max(0, start - 3), start)):
        half, start = "a" if word[1] else "p", word.start()
    if half and hour <= 12:
        hour = hour % 12 + (12 if half == "p" else 0)
    # Only a 24-hour clock writes 09:00 or 9:0.
    certain = bool(half) or hour > 12 or match[1][0] == "0" or len(minutes) == 1
    figure = time_figure(start, end, hour, int(minutes or 0), certain=certain)
    figure.others = tuple(
        other for other in figure.others if not (half and other.fragment and other.value > 12)
    )
    if len(minutes) == 1 and minutes != "0":  # a ratio or a score, as in 3:1
        figure.parts = (Figure(start, end, hour), Figure(start, end, int(minutes)))
    elif match[3] and not half and not match[5]:  # 1h30
        figure.others += (Figure(start, end, hour * 60 + int(minutes), unit="minute"),)
    return figure


def _hour_or_duration(lower: str, clock: re.Match[str]) -> Figure | None:
    """The 9 of "opens at 9" or "à 9 h", which need not be a time at all."""
    start, hour, word = clock.start(), int(clock[1]), _HOUR_WORD.match(lower, clock.end())
    if not word or clock[3] or not _HOUR_CUE.search(lower, max(0, start - 7), start):
        return None
    figure = time_figure(start, word.end(), hour, 0, certain=hour > 12)
    figure.others += (Figure(start, word.end(), hour, unit="hour" if word[0] else None, digits=clock[1]),)
    return figure
