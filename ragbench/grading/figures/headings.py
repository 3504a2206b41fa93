"""What a text says once for all its numbers: "in thousands", "amounts in euros"."""

import re
from dataclasses import replace

from ragbench.text.figures import Figure
from ragbench.text.figures.lexicon import occurrences
from ragbench.text.figures.units import CURRENCIES

_MONEY = r"(?:[$€£¥₹]|\b(?:usd|eur|gbp|chf|rmb|cny|jpy|aud|cad|sek|nok|dkk|rs))"
_SCALE_NAMES = {
    1e3: (
        r"thousands?|tausend|tsd|milliers|miles de|000s?",
        "k",
        r"\bt(?:eur\b|€)|['’]000(?!\d)|千[元円]|천 ?원",
    ),
    1e4: ("", "", "[万萬][元吨人]|만 ?[원명]"),
    1e5: ("lakhs?", "", ""),
    1e6: (r"millions?|millionen|millones|mio|mn", "mm?", r"\bmeur\b|\bm[€$]|百[万萬][元円]?|백만"),
    1e7: ("crores?", "", ""),
    1e8: ("", "", "[亿億][元円]|억 ?원"),
    1e9: (r"billions?|milliarden|milliards|mrd|bn", "b", "十亿|십억"),
}


def _heading(words: str, letter: str, whole: str) -> str:
    forms = [
        words and rf"(?:\b[ie]n |[(\[|,] ?|{_MONEY}[ '’]?)(?<!\d,)(?:{words})\b",
        letter and rf"{_MONEY}[ '’]?{letter}\b|\({letter}\)",
        whole and rf"(?<![\d十百千백천多余])(?<!\d )(?:{whole})",
    ]
    return "|".join(filter(None, forms))


_HEADING = "|".join(f"({_heading(*names)})" for names in _SCALE_NAMES.values())
# Every heading holds one of these, and the pattern is too slow to run anywhere else.
_KEYS = [
    *("thousand", "illi", "illon", "tausend", "tsd", "miles de", "mio", "mn", "mrd", "bn", "lakh", "crore"),
    *(
        "000",
        "(k)",
        "(m",
        "(b)",
        "usd",
        "eur",
        "gbp",
        "chf",
        "rmb",
        "sek",
        "nok",
        "dkk",
        *"$€£¥₹元円吨人원명만억",
    ),
]
_CURRENCY = re.compile(r"[$€£¥₩₹]|\b(?:usd|eur|gbp|chf|jpy|cny|rmb|inr|dollars?|euros?|yen|yuan)\b")


def declared_scales(lower: str) -> set[float]:
    scales = list(_SCALE_NAMES)
    return {
        scales[match.lastindex - 1]
        for key in _KEYS
        if key in lower
        for start in occurrences(key, lower)
        for match in re.compile(_HEADING).finditer(lower, max(0, start - 8), start + 16)
        if match.lastindex and match.end() < start + 16
    }


def named_currencies(lower: str) -> set[str]:
    return {CURRENCIES.meanings[name] for name in _CURRENCY.findall(lower)}


def takes_scale(figure: Figure) -> bool:
    is_own_number = not figure.fragment and not figure.before.endswith("-")
    return figure.kind == "number" and figure.scale == 1 and figure.unit != "%" and is_own_number


def scaled(figure: Figure, scale: float) -> Figure:
    return replace(
        figure, value=figure.value * scale, step=figure.step * scale, scale=scale, others=(), parts=()
    )
