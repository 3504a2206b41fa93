"""The figures that a text states: amounts, dates, clock times and codes, in digits or in words."""

from ragbench.text.figures.figure import Figure
from ragbench.text.figures.reader import FigureReader

__all__ = ["Figure", "FigureReader", "find_figures"]


def find_figures(text: str) -> list[Figure]:
    """In order. To leave out an answer's citation markers, pass it through `without_citations` first."""
    return FigureReader(text).figures()
