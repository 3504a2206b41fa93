"""The documents of a corpus folder: text, Markdown, HTML and PDF."""

import re
from collections.abc import Callable, Iterator
from html.parser import HTMLParser
from io import BytesIO
from pathlib import Path
from unicodedata import normalize

from ragbench.errors import RagbenchError, counted, describe, require_extra, some_of
from ragbench.formats.streams import read_bytes, read_text, suffix_of
from ragbench.model import Document

_TEXT_SUFFIXES = (".txt", ".text", ".md", ".markdown", ".mdx", ".rst")
_HTML_SUFFIXES = (".html", ".htm", ".xhtml")
DOCUMENT_SUFFIXES = (*_TEXT_SUFFIXES, *_HTML_SUFFIXES, ".pdf")

_UNSEEN_TAGS = frozenset({"script", "style", "template", "svg", "noscript"})
_LINE_TAGS = frozenset({"br", "li", "tr", "dt", "dd"})
_PARAGRAPH_TAGS = frozenset(
    {"p", "div", "pre", "hr", "ul", "ol", "dl", "table", "caption", "blockquote", "figure", "figcaption"}
    | {"h1", "h2", "h3", "h4", "h5", "h6", "section", "article", "aside", "header", "footer", "main", "nav"}
    | {"address", "details", "summary", "form", "fieldset"}
)


def folder_documents(
    folder: Path, encoding: str | None, note: Callable[[str], None]
) -> Iterator[tuple[str, Document]]:
    """Each document with its file's name, in order of id. Hidden files and folders are not looked at."""
    skipped: dict[str, list[str]] = {}
    files = {path: normalize("NFC", path.relative_to(folder).as_posix()) for path in _files(folder, set())}
    for path, name in sorted(files.items(), key=lambda item: item[1]):
        if not name.isprintable() and re.search("[\ud800-\udfff]", name):
            raise RagbenchError(f"{folder}: the file name {name!r} is not UTF-8. Rename the file.")
        if suffix_of(path) not in DOCUMENT_SUFFIXES or not path.is_file():
            skipped.setdefault("not text, Markdown, HTML or PDF", []).append(name)
        elif (document := read_document(path, name, encoding)).text.strip():
            yield str(path), document
        else:
            skipped.setdefault("no text; a scanned PDF needs OCR first", []).append(name)
    for reason, names in skipped.items():
        note(f"Skipped {counted(len(names), 'file')} in {folder} ({reason}): {some_of(names, 50)}.")


def _files(folder: Path, visited: set[Path]) -> Iterator[Path]:
    visited.add(folder.resolve())
    # Real folders come first, so that a link to one does not take its documents' ids.
    for path in sorted(folder.iterdir(), key=lambda path: (path.is_symlink(), path.name)):
        if path.name.startswith((".", "__MACOSX")):
            continue
        if not path.is_dir():
            yield path
        elif path.resolve() not in visited:
            yield from _files(path, visited)


def read_document(path: Path, name: str, encoding: str | None) -> Document:
    if suffix_of(path) == ".pdf":
        return Document(name, _pdf_text(path))
    text = read_text(path, encoding)
    if suffix_of(path) not in _HTML_SUFFIXES:
        return Document(name, text)
    page = _VisibleText()
    # The parser fails on a stray `<![`, and `close` takes quadratic time on unclosed tags.
    page.feed(text.replace("<![", "<!") + "<br>")
    return Document(name, "".join(page.pieces).rstrip(), " ".join("".join(page.title).split()) or None)


def _pdf_text(path: Path) -> str:
    require_extra("pdf", "pypdf", f"Reading {path}")
    from pypdf import PdfReader

    content = BytesIO(read_bytes(path))
    try:
        text = "\n\n".join(page.extract_text() for page in PdfReader(content).pages)
    except Exception as error:  # a damaged file raises errors of every type
        raise RagbenchError(
            f"{path}: cannot be read as PDF ({describe(error)}). Mend or remove it."
        ) from None
    return text.encode(errors="replace").decode()  # broken font tables give lone surrogates


class _VisibleText(HTMLParser):
    """What a reader of the page sees, with a blank line between blocks."""

    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self.title: list[str] = []
        self._open = dict.fromkeys([*_UNSEEN_TAGS, "title", "pre"], 0)
        self._gap = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._boundary(tag, 1)

    def handle_endtag(self, tag: str) -> None:
        self._boundary(tag, -1)

    def _boundary(self, tag: str, step: int) -> None:
        if tag in self._open:
            self._open[tag] = max(0, self._open[tag] + step)
        if tag in _PARAGRAPH_TAGS:
            self._widen_gap("\n\n")
        elif tag in _LINE_TAGS:
            self._widen_gap("\n")
        elif tag in ("td", "th"):
            self._widen_gap("\t")

    def _widen_gap(self, gap: str) -> None:
        self._gap = max(self._gap, gap, key=["", " ", "\t", "\n", "\n\n"].index)

    def handle_data(self, data: str) -> None:
        if any(self._open[tag] for tag in _UNSEEN_TAGS):
            return
        if self._open["title"]:
            self.title.append(data)
            return
        if not self._open["pre"]:
            data = re.sub(r"[ \t\n\f]+", " ", data)
        if data.startswith(" ") and not self._open["pre"]:
            self._widen_gap(" ")
        if words := data if self._open["pre"] else data.strip(" "):
            self.pieces.append(self._gap + words if self.pieces else words)
            self._gap = " " if data.endswith(" ") and not self._open["pre"] else ""
