"""A corpus together with its cases: a BEIR folder, a SQuAD file, or a folder of ours."""

from collections.abc import Callable
from pathlib import Path

from ragbench.errors import RagbenchError, counted, some_of
from ragbench.files import PathLike
from ragbench.formats.corpus import read_corpus
from ragbench.formats.options import InputSettings
from ragbench.formats.rows import read_rows
from ragbench.formats.run_folder import is_run
from ragbench.formats.squad import is_article
from ragbench.formats.streams import require_path, suffix_of
from ragbench.formats.tables import peeked, read_records
from ragbench.formats.trec import read_qrels
from ragbench.model import Corpus, Row


def read_dataset(
    path: PathLike, split: str | None, options: InputSettings | None = None, *, note: Callable[[str], None]
) -> tuple[Corpus, list[Row]]:
    folder = Path(path)
    require_path(folder)
    if (folder / "qrels").is_dir():
        cases = _judged_queries(folder, split, options)
    elif split is not None:
        raise RagbenchError(f'{folder} has no qrels folder, and so no split "{split}". Remove the key split.')
    else:
        cases = list(read_rows(_part(folder, "cases"), options, joined=True))
    return read_corpus(_part(folder, "corpus"), options, note=note), cases


def is_dataset(path: Path, options: InputSettings) -> bool:
    if path.is_dir():
        return not is_run(path)
    return suffix_of(path) == ".json" and is_article(peeked(read_records(path, options))[0])


def _part(folder: Path, name: str) -> Path:
    """The file or folder of this name, in whichever format. A SQuAD file is both parts."""
    if not folder.is_dir():
        return folder
    found = sorted(path for path in folder.iterdir() if path.name.partition(".")[0] == name)
    if len(found) > 1:
        raise RagbenchError(f"{folder} holds {some_of([path.name for path in found])}. Keep one.")
    if not found:
        raise RagbenchError(
            f"{folder} holds no {name}.jsonl. A data set is corpus.jsonl with cases.jsonl, "
            "or in BEIR's layout with queries.jsonl and qrels/test.tsv."
        )
    return found[0]


def _judged_queries(folder: Path, split: str | None, options: InputSettings | None) -> list[Row]:
    splits = {path.name.partition(".")[0]: path for path in sorted((folder / "qrels").glob("[!.]*"))}
    split = split or (next(iter(splits)) if len(splits) == 1 else "test")
    if split not in splits:
        raise RagbenchError(
            f'{folder / "qrels"} has no split "{split}". Set the key split to one of: {", ".join(splits)}.'
        )
    queries_file = _part(folder, "queries")
    queries = {query.id: query for query in read_rows(queries_file, options, joined=True)}
    judged = read_qrels(splits[split], options.encoding if options else None)
    if unknown := [case.id for case in judged if case.id not in queries]:
        raise RagbenchError(
            f"{splits[split]} judges {counted(len(unknown), 'query', 'queries')} that {queries_file} lacks: "
            f"{some_of(unknown)}. Add them there, or remove their judgements."
        )
    for case in judged:
        queries[case.id].gold, queries[case.id].needs = case.gold, case.needs
    return [queries[case.id] for case in judged]
