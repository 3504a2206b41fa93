"""What both searching and scoring ask of a corpus."""

import hashlib
from dataclasses import replace

from ragbench.model import Corpus, Passage


def hash_corpus(corpus: Corpus | None) -> str | None:
    if corpus is None:
        return None
    checksum = hashlib.sha256()
    for document in corpus.values():
        checksum.update(
            f"{document.id}\0{document.title or ''}\0{document.url or ''}\0{document.text}\0".encode()
        )
    return checksum.hexdigest()[:16]


def with_text(passage: Passage, corpus: Corpus) -> Passage:
    """A passage that names a document, or a stretch of one, with that text."""
    if passage.id is None and passage.doc is None and passage.text in corpus:
        passage = replace(passage, id=passage.text, text=None)
    if passage.text is not None:
        return passage
    has_offsets = passage.start is not None and passage.end is not None
    document = corpus.get((passage.doc if has_offsets else None) or passage.id or "")
    if document is None:
        return passage
    text = document.text[passage.start : passage.end] if has_offsets else document.text
    return replace(passage, text=text, title=passage.title or document.title, url=passage.url or document.url)
