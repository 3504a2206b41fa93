"""Names in several languages, looked up at a position of a text."""

from collections.abc import Iterator, Mapping

# Scripts from here up put no space between a word and what follows it.
_UNSPACED = "\u2e80"


def is_spaced_letter(character: str) -> bool:
    return character.isalpha() and character < _UNSPACED


def has_unspaced_script(text: str) -> bool:
    return not text.isascii() and max(text) >= _UNSPACED


def occurrences(part: str, text: str) -> Iterator[int]:
    start = text.find(part)
    while start >= 0:
        yield start
        start = text.find(part, start + len(part))


def spellings(names: str) -> Iterator[str]:
    """`jahr/e/en square_foot` is jahr, jahre, jahren and "square foot"."""
    for name in names.split():
        stem, *endings = name.replace("_", " ").split("/")
        yield stem
        yield from (stem + ending for ending in endings)


def by_spelling[T](names: Mapping[T, str]) -> dict[str, T]:
    return {spelling: meaning for meaning, written in names.items() for spelling in spellings(written)}


class Lexicon[T]:
    def __init__(self, names: Mapping[T, str]) -> None:
        self.meanings = by_spelling(names)
        self._by_opening: dict[str, list[str]] = {}
        for name in sorted(self.meanings, key=len, reverse=True):
            self._by_opening.setdefault(name[:2], []).append(name)

    def at(self, lower: str, position: int) -> tuple[T, int] | None:
        """The meaning and the end of the longest whole name that starts here."""
        for opening in (lower[position : position + 2], lower[position : position + 1]):
            for name in self._by_opening.get(opening, ()):
                if lower.startswith(name, position):
                    end = position + len(name)
                    if not (is_spaced_letter(name[-1]) and is_spaced_letter(lower[end : end + 1])):
                        return self.meanings[name], end
        return None
