"""A corpus, from rows or from a folder of documents."""

import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from ragbench.errors import RagbenchError, counted, some_of
from ragbench.formats.documents import DOCUMENT_SUFFIXES, folder_documents, read_document
from ragbench.formats.layout import column_names, find_column, value_at
from ragbench.formats.names import DOCUMENT_NAMES, columns_by_field
from ragbench.formats.options import InputSettings
from ragbench.formats.squad import article_documents, is_article
from ragbench.formats.streams import suffix_of
from ragbench.formats.tables import Source, peeked, read_records
from ragbench.formats.values import BadValue, identifier, shown, text
from ragbench.model import Corpus, Document, Json

_Columns = dict[str, tuple[str, tuple[str, ...]]]


def read_corpus(
    source: Source, options: InputSettings | None = None, *, note: Callable[[str], None]
) -> Corpus:
    """Documents by id. Their text is never altered, since spans point into it."""
    corpus: Corpus = {}
    for where, document in _documents(source, options or InputSettings(), note):
        if corpus.setdefault(document.id, document) != document:
            raise RagbenchError(
                f"{where}: an earlier document has the id {shown(document.id)} too. Give each its own."
            )
    name = source if isinstance(source, str | os.PathLike) else "The corpus"
    if not corpus:
        raise RagbenchError(f"{name} holds no documents. Give rows of id and text, or a folder of documents.")
    if empty := [document.id for document in corpus.values() if not document.text.strip()]:
        note(f"{name} has {counted(len(empty), 'document')} with no text: {some_of(empty)}.")
    return corpus


def _documents(
    source: Source, options: InputSettings, note: Callable[[str], None]
) -> Iterator[tuple[str, Document]]:
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        if (path / "corpus.jsonl").is_file():
            source = path = path / "corpus.jsonl"
            note(f"The corpus is {path}; the other files beside it were not read.")
        if path.is_dir():
            yield from folder_documents(path, options.encoding, note)
            return
        if suffix_of(path) in DOCUMENT_SUFFIXES:
            yield str(path), read_document(path, identifier(path.name), options.encoding)
            return
    shape, columns = None, _Columns()
    if isinstance(source, Mapping) and all(isinstance(value, str) for value in source.values()):
        source = [{"id": key, "text": value} for key, value in source.items()]
    first, records = peeked(read_records(source, options))
    for where, record in article_documents(records) if is_article(first) else records:
        if record.keys() != shape:
            shape, columns = record.keys(), _columns(record, options.map, where)
        yield where, _document(record, columns, where)


def _columns(record: Json, mapping: Mapping[str, str], where: str) -> _Columns:
    columns: _Columns = {
        field: (name, ()) for field, name in columns_by_field(DOCUMENT_NAMES, record).items()
    }
    for field in DOCUMENT_NAMES:
        if field in mapping and (found := find_column(mapping[field], tuple(record))):
            columns[field] = found
    for field in ("id", "text"):
        if field not in columns:
            raise RagbenchError(
                f'{where}: a document needs "{field}", but the columns are {column_names(record)}. '
                f"Name the column with --map {field}=COLUMN (input.map in a config)."
            )
    return columns


def _document(record: Json, columns: _Columns, where: str) -> Document:
    fields: Json = {"text": ""}
    for field, (name, path) in columns.items():
        value = value_at(record[name], path)
        try:
            if field == "id" or value not in (None, ""):
                fields[field] = identifier(value) if field == "id" else text(value)
        except BadValue as problem:
            raise RagbenchError(f"{where}: {name}: {problem}.") from None
    return Document(**fields)
