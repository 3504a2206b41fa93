"""Faults planted in sound answers. Plain patterns choose the places, so the check's own parser has no say."""

import re
from dataclasses import replace

_NUMBER = r"(?<![\w.,:/-])(?<!assage )(?<!tep )\d+(?:[.,]\d+)*(?![.,:/]?\d)"
_LIST_NUMBER = re.compile(r"(?m)^\W*(\d+)[.)]")
_SCALES = {
    "thousand": "million",
    "million": "billion",
    "billion": "million",
    "Millionen": "Milliarden",
    "万": "亿",
}
_CURRENCIES = {"$": "€", "£": "$", "€": "£"}
_UNITS = {
    **{"miles": "kilometers", "kilometers": "miles", "kilometres": "miles", "km": "miles", "feet": "meters"},
    **{"meters": "feet", "metres": "feet", "inches": "centimeters", "cm": "mm", "mm": "cm", "mph": "km/h"},
    **{"seconds": "minutes", "minutes": "hours", "hours": "days", "days": "weeks", "weeks": "months"},
    **{"months": "years", "years": "months", "pounds": "kilograms", "kg": "pounds", "grams": "ounces"},
    **{"mg": "g", "ounces": "grams", "cups": "liters", "°F": "°C", "°C": "°F", "GB": "MB", "MB": "GB"},
    **{"Jahre": "Monate", "Jahren": "Monaten", "Meilen": "Kilometer", "英里": "公里", "公里": "英里"},
}


def _after_number(words):
    return rf"({_NUMBER} ?)({'|'.join(map(re.escape, words))})(?![a-zA-Z])"


def _digits(match, random):
    place = random.choice([index for index, character in enumerate(match[0]) if character.isdigit()])
    digit = random.choice([digit for digit in "0123456789"[place == 0 :] if digit != match[0][place]])
    return match[0][:place] + digit + match[0][place + 1 :]


# For each kind of change: where it can go, and what it writes there.
CHANGES = {
    "digits": (_NUMBER, _digits),
    "scale": (_after_number(_SCALES), lambda match, _: match[1] + _SCALES[match[2]]),
    "unit": (_after_number(_UNITS), lambda match, _: match[1] + _UNITS[match[2]]),
    "sign": (
        rf"(?<=[a-z] )(?:-({_NUMBER})|{_NUMBER}(?=%| percent| degrees| ?°| million| thousand))",
        lambda match, _: match[1] or f"-{match[0]}",
    ),
    "currency": (rf"([$£€])({_NUMBER})", lambda match, _: _CURRENCIES[match[1]] + match[2]),
}


def plant_figure(row, kind, random):
    """The row with one figure changed, or None if the answer has no place for it.

    The old text must be in the window and the new text must not, or the change might be no fault.
    """
    pattern, change = CHANGES[kind]
    known = " ".join([row.question, *(passage.text or "" for passage in row.contexts)])
    numbering = {match.start(1) for match in _LIST_NUMBER.finditer(row.answer)}
    places = [
        match
        for match in re.finditer(pattern, row.answer)
        if match.start() not in numbering and _holds(known, re.search(r"\d[\d.,]*\d|\d", match[0])[0])
    ]
    random.shuffle(places)
    for match in places:
        if not _holds(known, new := change(match, random)):
            return replace(row, answer=row.answer[: match.start()] + new + row.answer[match.end() :])
    return None


def _holds(text, figure):
    return re.search(rf"(?<![\d.,]){re.escape(figure)}(?![.,]?\d)", text) is not None


# Each takes a number past the window's end, and the number that it replaces.
CITATION_STYLES = {
    "[7]": lambda past, kept: f"[{past}]",
    "[2, 7]": lambda past, kept: f"[{kept}, {past}]",
    "[2-7]": lambda past, kept: f"[{kept}-{past}]",
    "[2][7]": lambda past, kept: f"[{kept}][{past}]",
    "[^7]": lambda past, kept: f"[^{past}]",
    "【7】": lambda past, kept: f"【{past}】",
    "(Source 7)": lambda past, kept: f"(Source {past})",
    "[doc7]": lambda past, kept: f"[doc{past}]",
    "link": lambda past, kept: f"[{kept}](https://example.org/page-{past})",
    "[0]": lambda past, kept: "[0]",
}


def plant_citation(row, style, random):
    """The row with one of its citations made to dangle, and that citation's span."""
    marker = random.choice(list(re.finditer(r"\[(\d+)\]", row.answer)))
    new = CITATION_STYLES[style](len(row.contexts) + random.randint(1, 9), marker[1])
    answer = row.answer[: marker.start()] + new + row.answer[marker.end() :]
    return replace(row, answer=answer), (marker.start(), marker.start() + len(new))
